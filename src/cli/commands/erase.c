/* `okayd erase`: erases the contents of closed requests from the store. */
#include "cli/store_command.h"

#include "console/print.h"
#include "engine/writer.h"
#include "policy/transitions/erasure.h"
#include "util/json_write.h"

#define READER_TIMEOUT (3 * SECOND)

typedef struct {
    Names ids;
    Arena *arena;
    Names erased;
} EraseJob;

static void erase(const Job *job, EraseJob *state, RequestId id, CommandResult *result)
{
    g_autoptr(Event) event = event_new(EVENT_ERASE, (Caller){CALLER_NOBODY, NULL}, id);
    result_clear(result);
    job_apply(job, event, result);
    if (!result->error)
        state->erased = names_with(state->arena, state->erased,
                                   arena_text(state->arena, request_id_text(id).text));
}

/* Returns the id of the hand-off that this request caused, or 0. The hand-off holds a copy of the
 * request's action, so it must be erased too. */
static RequestId caused_handoff(const Request *request)
{
    return request->reason == REASON_SESSION_PAUSED && request->related == request->id + 1
               ? request->related
               : 0;
}

static bool can_erase(const Job *job, RequestId id, GError **error)
{
    g_autoptr(RequestRef) request = job_load_request(job, id, error);
    if (!request && (*error)->code == PROBLEM_NOT_FOUND) {
        g_clear_error(error);
        return fail(error, PROBLEM_NOT_FOUND, "There is no request %s.", request_id_text(id).text);
    }
    return request && erasure_is_possible(request, error) &&
           (!caused_handoff(request) || can_erase(job, caused_handoff(request), error));
}

/* Erases all of the requests, or none if any of them cannot be erased. */
static void erase_all(const Job *job, void *data, CommandResult *result)
{
    EraseJob *state = data;
    state->erased = NULL;
    FOR_EACH_NAME(id, state->ids)
        if (!can_erase(job, request_id_parse(id), &result->error))
            return;
    FOR_EACH_NAME(id, state->ids) {
        erase(job, state, request_id_parse(id), result);
        if (result->request && caused_handoff(result->request))
            erase(job, state, caused_handoff(result->request), result);
        if (result->error)
            return;
    }
}

static void print_erased(const Invocation *cli, Names erased)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_strings(out, "erased", erased);
    json_close_object(out);
    if (cli->json)
        print_json(out->str);
    FOR_EACH_NAME(id, cli->json ? NULL : erased)
        print_line("Erased %s.", id);
}

static Exit run(Invocation *cli)
{
    StoreCommand command = {.cli = cli};
    cli_takes_json(cli);
    if (!store_command_open(&command, 1, 1000))
        return EXIT_ERROR;
    FOR_EACH_NAME(id, cli->words)
        if (!request_id_parse(id))
            return cli_fail("\"%s\" is not a request's id, such as req_1mcq3f8k2v7xd.", id);
    Db *db = store_command_connect(&command, DB_WRITE);
    if (!db)
        return EXIT_ERROR;

    EraseJob state = {cli->words, cli->arena, NULL};
    g_autoptr(GError) refusal = NULL;
    if (!writer_run_job(db, command.config, erase_all, &state, &refusal)) {
        cli_fail("%s", refusal->message);
        return refusal->code == PROBLEM_NOT_OFFERED ? EXIT_REFUSED : EXIT_ERROR;
    }
    g_autoptr(GError) error = NULL;
    if (!db_scrub(db, READER_TIMEOUT, &error))
        return cli_fail("The requests are erased, but their text may still be in the database's "
                        "log. Run this again. %s",
                        error->message);
    print_erased(cli, state.erased);
    return EXIT_YES;
}

const CliCommand erase_command = {
    "erase", "ID...", "Permanently remove the contents of closed requests from the store.",
    "Who asked, the type, who decided and when stay in the audit log, which still verifies. A\n"
    "permission that was not yet redeemed is void. Backups and sent messages are not changed.\n\n"
    "Example:\n"
    "  okayd erase req_1mcq3f8k2v7xd -c okayd.yaml\n\n"
    "Exit: 0 erased; 1 a request is pending, so none was erased; 2 error.",
    run};
