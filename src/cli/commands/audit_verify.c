/* `okayd audit head` and `okayd audit verify`. */
#include "cli/commands/audit.h"

#include "audit/signed_head.h"
#include "audit/stats_format.h"
#include "audit/verify.h"
#include "console/print.h"
#include "util/json_write.h"

Exit audit_print_head(StoreCommand *records)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_join(records->config, DB_READ, &error);
    if (!store)
        return cli_fail("%s", error->message);
    db_begin(store->db, DB_READ);
    AuditHead head = audit_head(store->db);
    if (!store_command_end(store->db, NULL))
        return EXIT_ERROR;
    g_autoptr(GString) out = g_string_new(NULL);
    head_put(out, keys_ring(store->keys), &head, instant_now());
    print_json(out->str);
    return EXIT_YES;
}

static void print_verdict(const Invocation *cli, const VerifyResult *verdict, const GArray *kept)
{
    if (!cli->json && verdict->fault) {
        print_line("The record has been tampered with: %s.", verdict->fault);
    } else if (!cli->json) {
        print_line("The record is intact: %s entries, ending in %s.",
                   count_text(cli->arena, verdict->head.seq),
                   digest_text(&verdict->head.hash).text);
        if (kept && kept->len)
            print_line("Kept heads vouch for the first %s.",
                       count_text(cli->arena, g_array_index(kept, AuditHead, kept->len - 1).seq));
    } else {
        g_autoptr(GString) out = g_string_new(NULL);
        json_open_object(out, NULL);
        json_put_bool(out, "intact", !verdict->fault);
        json_put_int(out, "entries", verdict->head.seq);
        json_put_text(out, "head", digest_text(&verdict->head.hash).text);
        json_put_text(out, "fault", verdict->fault);
        json_close_object(out);
        print_json(out->str);
    }
}

static void *check_requests(void *db)
{
    return verify_requests(db);
}

/* Each half takes about as long as the other. A broken chain is the fault to name. */
static VerifyResult verify_side_by_side(Db *db, Db *other, const GArray *kept)
{
    GThread *thread = g_thread_new("requests", check_requests, other);
    VerifyResult verdict = verify_chain(db, kept, store_command_progress("Checking"));
    g_autofree char *fault = g_thread_join(thread);
    if (!verdict.fault)
        verdict.fault = g_steal_pointer(&fault);
    return verdict;
}

Exit audit_verify(StoreCommand *records, const char *head_file)
{
    const GString *text = head_file ? cli_read(records->cli, head_file) : NULL;
    Db *db = head_file && !text ? NULL : store_command_connect(records, DB_READ);
    Db *other = db ? store_command_connect(records, DB_READ) : NULL;
    if (!other)
        return EXIT_ERROR;
    db_begin(db, DB_READ);
    db_begin(other, DB_READ);
    g_autoptr(GError) error = NULL;
    g_autoptr(Keyring) keyring = keys_public(db);
    g_autoptr(GArray) kept = text ? heads_read(text->str, keyring, &error) : NULL;
    VerifyResult verdict = {0};
    if (!error) {
        verdict = verify_side_by_side(db, other, kept);
    } else if (error->code == PROBLEM_INVALID_TOKEN) {
        verdict.fault = g_strdup(error->message);
        g_clear_error(&error);
    }
    g_prefix_error(&error, "%s: ", head_file);
    g_autofree char *fault = verdict.fault;
    if (!store_command_end(db, error) || !store_command_end(other, NULL))
        return EXIT_ERROR;
    print_verdict(records->cli, &verdict, kept);
    return fault ? EXIT_REFUSED : EXIT_YES;
}
