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
} EraseProgress;

static void erase(const Job *job, EraseProgress *erasing, RequestId id, CommandResult *result)
{
    g_autoptr(Event) event = event_new(EVENT_ERASE, (Caller){CALLER_NOBODY, NULL}, id);
    result_clear(result);
    job_apply(job, event, result);
    if (!result->error)
        erasing->erased = names_with(erasing->arena, erasing->erased,
                                     arena_text(erasing->arena, request_id_text(id).text));
}

/* A hand-off that it caused holds a copy of its action. */
static RequestId own_handoff(const Request *request)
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
           (!own_handoff(request) || can_erase(job, own_handoff(request), error));
}

/* All of them or none. */
static void erase_all(const Job *job, void *data, CommandResult *result)
{
    EraseProgress *erasing = data;
    erasing->erased = NULL;
    FOR_EACH_NAME(id, erasing->ids)
        if (!can_erase(job, request_id_parse(id), &result->error))
            return;
    FOR_EACH_NAME(id, erasing->ids) {
        erase(job, erasing, request_id_parse(id), result);
        if (result->request && own_handoff(result->request))
            erase(job, erasing, own_handoff(result->request), result);
        if (result->error)
            return;
    }
}

static void print_erased(const Invocation *cli, Names erased)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_texts(out, "erased", erased);
    json_close_object(out);
    if (cli->json)
        print_json(out->str);
    FOR_EACH_NAME(id, cli->json ? NULL : erased)
        print_line("Erased %s.", id);
}

static Exit run(Invocation *cli)
{
    StoreCommand records = {.cli = cli};
    cli_takes_json(cli);
    if (!store_command_open(&records, 1, 1000))
        return EXIT_ERROR;
    FOR_EACH_NAME(id, cli->words)
        if (!request_id_parse(id))
            return cli_fail("\"%s\" is not a request's id, such as req_1mcq3f8k2v7xd.", id);
    Db *db = store_command_connect(&records, DB_WRITE);
    if (!db)
        return EXIT_ERROR;

    EraseProgress erasing = {cli->words, cli->arena, NULL};
    g_autoptr(GError) refusal = NULL;
    if (!writer_run_job(db, records.config, erase_all, &erasing, &refusal)) {
        cli_fail("%s", refusal->message);
        return refusal->code == PROBLEM_NOT_OFFERED ? EXIT_REFUSED : EXIT_ERROR;
    }
    g_autoptr(GError) error = NULL;
    if (!db_scrub(db, READER_TIMEOUT, &error))
        return cli_fail("It is erased, but may still be in the database's log. Run this again. %s",
                        error->message);
    print_erased(cli, erasing.erased);
    return EXIT_YES;
}

const CliCommand erase_command = {
    "erase", "ID...", "Remove what closed requests said from the store, for good.",
    "Who asked, the type, who decided and when stay on record, and the chain still verifies. A\n"
    "permission that was not yet redeemed is void. Backups, and messages that were sent, keep "
    "theirs.\n\n"
    "Example:\n"
    "  okayd erase req_1mcq3f8k2v7xd -c okayd.yaml\n\n"
    "Exit: 0 erased; 1 one is pending, so none was; 2 error.",
    run};
