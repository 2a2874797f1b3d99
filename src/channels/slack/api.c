#include "channels/slack/slack.h"

#include <string.h>

#define ID_MEMORY HOUR

typedef struct {
    SlackAnswered *done;
    void *data;
} ApiCall;

static void classify(SlackAnswer *result, const HttpResponse *answer, Arena *arena)
{
    Names passing = NAMES("ratelimited", "rate_limited", "service_unavailable", "internal_error",
                          "fatal_error", "request_timeout", "team_added_to_org",
                          "org_login_required", "update_failed", "external_channel_migrating");
    Names content = NAMES("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long",
                          "msg_too_long", "no_text", "invalid_arguments", "view_too_large");
    const char *code = json_get_text(result->json, "error");
    if (!answer->failure && answer->status == 200 && json_get_bool(result->json, "ok"))
        return;
    bool is_slacks_word = code && answer->status == 200;
    result->error = is_slacks_word ? arena_take(arena, text_shorten(code, 100))
                                   : http_describe_failure(arena, answer);
    result->delivery =
        is_slacks_word && !names_contain(passing, code) ? DELIVERY_FAILED : DELIVERY_RETRY;
    result->refuses_content = names_contain(content, code);
    result->retry_after = answer->retry_after;
}

static void on_answer(const HttpResponse *answer, void *data)
{
    g_autofree ApiCall *call = data;
    g_autoptr(Arena) arena = arena_new();
    SlackAnswer result = {.json = json_read_own(arena, answer->body),
                          .scopes = http_response_header(answer, "x-oauth-scopes")};
    classify(&result, answer, arena);
    call->done(&result, call->data);
}

void slack_call(Channels *channels, const Channel *slack, const char *method, const char *arguments,
                SlackAnswered *done, void *data)
{
    g_autofree char *url = g_strconcat(slack->url, "/", method, NULL);
    g_autofree char *authorization =
        g_strconcat("Authorization: Bearer ",
                    g_str_has_prefix(method, "apps.") ? slack->app_token : slack->token, NULL);
    HttpClientRequest fetch = {
        url, NAMES(authorization, *arguments == '{' ? CONTENT_IS_JSON "; charset=utf-8" : NULL),
        arguments, .keeps_body = true};
    http_client_start(channels->http_client, &fetch, on_answer,
                      g_memdup2(&(ApiCall){done, data}, sizeof(ApiCall)));
}

typedef struct {
    Instant at;
    char id[];
} KnownId;

typedef struct {
    Channels *channels;
    char *arguments; /* Also its key among the known ids. */
    SlackFound *done;
    void *data;
} UserLookup;

static void on_found(const SlackAnswer *answer, void *data)
{
    g_autofree UserLookup *search = data;
    g_autofree char *arguments = search->arguments;
    const Json *user = answer->error ? NULL : json_get(answer->json, "user");
    const char *id = json_get_bool(user, "deleted") ? NULL : json_get_text(user, "id");
    if (id) {
        KnownId *known = g_malloc(sizeof *known + strlen(id) + 1);
        known->at = instant_now();
        g_stpcpy(known->id, id);
        g_hash_table_insert(search->channels->slack_ids, g_strdup(arguments), known);
    }
    search->done(id,
                 id || answer->error
                     ? answer
                     : &(SlackAnswer){"users_not_found", .delivery = DELIVERY_FAILED},
                 search->data);
}

const Person *slack_recall(Channels *channels, const Config *config, const char *id)
{
    GHashTableIter each;
    const char *arguments;
    const KnownId *known;
    g_hash_table_iter_init(&each, channels->slack_ids);
    while (g_hash_table_iter_next(&each, (void **)&arguments, (void **)&known)) {
        if (!g_str_equal(known->id, id) || instant_now() - known->at >= ID_MEMORY)
            continue;
        g_autofree char *email = g_uri_unescape_string(arguments + strlen("email="), NULL);
        const Person *person = config_person_at(config, CHANNEL_EMAIL, email);
        return person && !person->slack ? person : NULL;
    }
    return NULL;
}

void slack_find(Channels *channels, const Channel *slack, const Person *person, SlackFound *done,
                void *data)
{
    if (person->slack) {
        done(person->slack, NULL, data);
        return;
    }
    g_autofree char *email = g_uri_escape_string(person->email, NULL, FALSE);
    g_autofree char *arguments = g_strconcat("email=", email, NULL);
    const KnownId *known = g_hash_table_lookup(channels->slack_ids, arguments);
    if (known && instant_now() - known->at < ID_MEMORY) {
        done(known->id, NULL, data);
        return;
    }
    UserLookup *search =
        g_memdup2(&(UserLookup){channels, g_steal_pointer(&arguments), done, data}, sizeof *search);
    slack_call(channels, slack, "users.lookupByEmail", search->arguments, on_found, search);
}
