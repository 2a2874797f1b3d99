/* A service without its loop: the real command path on a database in memory, with a clock that the
 * test moves. Each test has one world. JSON is written with ' for ". */
#pragma once

#include "db/db.h"
#include "model/event.h"
#include "suites.h"

typedef struct {
    const Config *config;
    Db *db;
    Keyring *keyring;
    Instant now;
    Instant up_since;
    Duration clock_set_back;
    const Request *request; /* The last one submitted or named, as it now stands. */
    const char *refusal;    /* The last command's code; "ok" or "repeated" if it was not refused. */
    const char *detail;
} World;

extern World world;

/* Agents bot, other and runner; people ann and bob (leads), cat (finance), dan (duty), eve (an
 * auditor) and oz (bot's owner); webhooks chat and pager; ladders default, finance and own. `more`
 * is further YAML, whose sections add to these. */
const char *base_config(const char *more);

const Config *load(const char *yaml);
const Config *load_shop(void);
Instant at(const char *rfc3339);
Keyring *test_keyring(void);

/* Starts on Tuesday 2027-01-12 at 10:00 UTC. */
void world_start(const Config *config);

/* Like the service, it then indexes old requests and looks at every pending one. */
void world_reload(const Config *config);

/* Moves the clock, firing each timer on time. */
void pass(Duration duration);

/* Moves the clock without firing any. */
void jump(Duration duration);
void fire_timers(void);

/* Takes the event, or notes `error` if it is NULL. Each command returns world.refusal. */
const char *run(Event *event, GError *error);
const char *submit_as(const char *name, const char *json);
const char *submit(const char *json);
const char *command(EventParser *parse, Caller caller, const char *json);
const char *decide(const char *name, const char *json);
const char *approve(const char *name); /* The current version. */
const char *reject(const char *name);
const char *cancel(void);
const char *deliver(const char *channel, DeliveryStatus delivery);
const char *redeem_with(const char *name, const char *token, const char *action,
                        const char *execution_id);
const char *redeem(void); /* As bot, with its current token and action. */

Caller agent(const char *name);
Caller person(const char *name);

/* Makes `id` the world's request. */
void look_at(RequestId id);

/* A member of the request's view, as text, or as JSON if it is not a scalar. "null" if absent. */
const char *seen_by(Caller viewer, const char *path);
const char *seen(const char *path);

/* The first column of each row, joined by spaces. */
const char *sql(const char *query);

#define expect(path, value) ck_assert_str_eq(seen(path), value)
#define expect_ok(command) \
    ck_assert_msg(g_str_equal(command, "ok"), "%s: %s", world.refusal, world.detail)
