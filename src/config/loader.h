/* The parts of the loader, one for each section of the file. They run in this order, since each
 * may name what the earlier ones define. */
#pragma once

#include "model/config.h"
#include "settings/setting.h"

/* ASCII, with nothing that could end an SMTP command or a header. */
#define EMAIL_PATTERN "[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+"

typedef struct {
    Arena *arena;
    Config *config;
    GHashTable *calendars;
    GHashTable *ladders;
    GHashTable *holders; /* Who has each address or key, so that no two share one. */
    Duration cooldown;
} Loader;

void load_calendars(Loader *loader, Setting section);
void load_people(Loader *loader, Setting section);
void load_groups(Loader *loader, Setting section);
void load_channels(Loader *loader, Setting section);
void load_agents(Loader *loader, Setting section);
void load_ladders(Loader *loader, Setting section);
void load_sessions(Loader *loader, Setting agents);
void load_actions(Loader *loader, Setting section);
void load_triggers(Loader *loader, Setting section);

/* Shared by the parts. */

/* A section's entries, whose names must be fit to stand in lists and logs. */
Settings load_named(Setting section);

void load_warning(Loader *loader, Setting setting, const char *why);

Days load_days(Loader *loader, Setting list);
typedef struct {
    const char *text; /* NULL if it was given as a digest. */
    const char *digest;
} LoadedKey;
LoadedKey load_key(Loader *loader, Setting setting, Caller holder);
const char *load_url(Setting setting, const char *url);
const char *load_phone(Loader *loader, Setting setting);
const Channel *load_callback(Loader *loader, Setting setting, const char *agent);
const Channel *load_queue(Loader *loader, Setting setting, const char *agent);

/* The name of a group, which may be the built-in `owner`. */
const char *load_group_name(Loader *loader, Setting setting);

/* How many different people could ever decide on a ladder, from `first_step` on. */
int load_count_people(const Loader *loader, const Ladder *ladder, int first_step);

/* A path into a request, such as action.amount, written as `path` at `setting`. */
const char *load_path(Loader *loader, Setting setting, const char *path);

/* A rule's `when`. `types` is the folded name of its action, or "*" for a trigger. */
void load_conditions(Loader *loader, Setting when, const char *types, Rule *rule);

/* Replaces the handling's `editable` and `bounds`, if the setting is given. */
void load_editable(Loader *loader, Setting setting, ApprovalSettings *handling);
/* A list of keywords. An empty one is refused with `if_empty`. */
EnumSet load_set(Setting list, Names keywords, EnumSet absent, const char *if_empty);
