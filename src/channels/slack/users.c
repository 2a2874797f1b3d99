/* Finds a person's Slack member id, and caches the ids that were looked up by email address. */
#include "channels/slack/slack.h"

#include "util/form.h"

#include <string.h>

#define CACHE_LIFETIME HOUR

typedef struct {
    Instant found_at;
    char id[];
} CachedId;

typedef struct {
    Arena *arena;
    GHashTable *cache;
    const char *email;
    SlackUserHandler *done;
    void *data;
} UserLookup;

static GHashTable *cache_of(const ChannelContext *context)
{
    return ((SlackState *)context->state)->user_ids;
}

static bool is_fresh(const CachedId *cached)
{
    return cached && instant_now() - cached->found_at < CACHE_LIFETIME;
}

static void on_found(const SlackResponse *response, void *data)
{
    static const SlackResponse not_found = {"users_not_found", .delivery = DELIVERY_FAILED};
    const UserLookup *lookup = data;
    const char *id = response->error || service_json_bool(response->json, "/user/deleted")
                         ? NULL
                         : service_json_string(response->json, "/user/id");
    if (id) {
        CachedId *cached = g_malloc(sizeof *cached + strlen(id) + 1);
        cached->found_at = instant_now();
        g_stpcpy(cached->id, id);
        g_hash_table_insert(lookup->cache, g_strdup(lookup->email), cached);
    }
    lookup->done(id, id || response->error ? response : &not_found, lookup->data);
    arena_unref(lookup->arena);
}

void slack_find_user(ChannelContext *context, const SlackSettings *slack, const Person *person,
                     SlackUserHandler *done, void *data)
{
    const char *configured = person_address(person, ADDRESS_SLACK);
    const char *email = person_address(person, ADDRESS_EMAIL);
    const CachedId *cached = configured ? NULL : g_hash_table_lookup(cache_of(context), email);
    if (configured || is_fresh(cached)) {
        done(configured ? configured : cached->id, NULL, data);
        return;
    }
    Arena *arena = arena_new();
    UserLookup lookup = {arena, cache_of(context), arena_text(arena, email), done, data};
    slack_call(context, slack, "users.lookupByEmail", form_write(arena, NAMES("email", email)),
               on_found, arena_copy(arena, &lookup, sizeof lookup));
}

const Person *slack_cached_person(ChannelContext *context, const Config *config, const char *id)
{
    GHashTableIter each;
    const char *email;
    const CachedId *cached;
    g_hash_table_iter_init(&each, cache_of(context));
    while (g_hash_table_iter_next(&each, (void **)&email, (void **)&cached)) {
        if (!g_str_equal(cached->id, id) || !is_fresh(cached))
            continue;
        const Person *person = directory_person_at(config->directory, ADDRESS_EMAIL, email);
        return person && !person_address(person, ADDRESS_SLACK) ? person : NULL;
    }
    return NULL;
}
