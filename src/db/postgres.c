/* The driver for PostgreSQL. Writers take turns under one advisory lock, and number their turns
 * from a sequence, by which each can tell whether another has written. */
#include "db/postgres_pipeline.h"

#include "util/problem.h"

#define LOCK "478542920036" /* "okayd" */
#define CLOCK "CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT)"
#define PATIENT "okayd, taking its time"
#define USUAL_TIMEOUT (10 * SECOND)
enum { MIN_FETCHED = 64, MAX_FETCHED = 4096, MAX_FETCH_SIZE = 1024 * 1024 };

/* Plans are kept, so none may lean on a table being small today. */
static const char session_settings[] =
    "SELECT set_config('plan_cache_mode', 'force_generic_plan', false),"
    " set_config('enable_seqscan', 'off', false), set_config('enable_bitmapscan', 'off', false),"
    " set_config('enable_sort', 'off', false), set_config('enable_hashjoin', 'off', false),"
    " set_config('enable_mergejoin', 'off', false), set_config('jit', 'off', false),"
    " set_config('lock_timeout', '4s', false),"
    " CASE current_setting('synchronous_commit') WHEN 'off' THEN"
    "  set_config('synchronous_commit', 'on', false) END";

/* No timeout of the server's covers a client that stops in the middle of a pipeline. */
static const char evict_frozen_writer[] =
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
    " WHERE locktype = 'advisory' AND granted AND datname = current_database()"
    " AND (CAST(classid AS BIGINT) << 32 | CAST(objid AS BIGINT)) = " LOCK
    " AND wait_event IS DISTINCT FROM 'SyncRep' AND xact_start < now() - INTERVAL '4 seconds'"
    " AND application_name <> '" PATIENT "'";

typedef struct {
    Db db;
    Pipeline pipeline;
    int64_t turn; /* The last that this connection knows of; 0 if it is not sure. */
    bool is_writing;
    bool has_written;
    bool is_listening;
    int open_cursors;
} Postgres;

typedef struct {
    DbRows rows;
    PGresult *result;
    int row;
    int cursor; /* From 1; 0 if `result` is all there is. */
    int fetched;
} Rows;

/* Tells this process's notifications from others'. */
static const char *own_mark(void)
{
    static char *mark;
    if (g_once_init_enter(&mark))
        g_once_init_leave(&mark, random_text(""));
    return mark;
}

static Pipeline *pipeline_of(Db *db)
{
    return &((Postgres *)db)->pipeline;
}

static void wait_for_replies(Db *db)
{
    pipeline_wait(pipeline_of(db));
}

static void send(Db *db, const char *sql, const DbValue *values, int64_t *number, int64_t *changes)
{
    ((Postgres *)db)->has_written |= !g_str_has_prefix(sql, "SELECT");
    pipeline_send(pipeline_of(db), sql, values, (PipelineReply){number, .changes = changes});
}

static void script(Db *db, const char *sql)
{
    static const char *const types[][2] = {{" INTEGER", " BIGINT"},
                                           {" BLOB", " BYTEA"},
                                           {" TEXT", " TEXT COLLATE \"C\""},
                                           {" WITHOUT ROWID", ""}};
    g_autoptr(GString) own = g_string_new(sql);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        g_string_replace(own, types[i][0], types[i][1], 0);
    g_auto(GStrv) statements = g_strsplit(own->str, ";", -1);
    FOR_EACH_NAME(statement, (Names)statements)
        if (*statement)
            pipeline_send_once(pipeline_of(db), statement, (PipelineReply){0});
    ((Postgres *)db)->has_written = true;
    wait_for_replies(db);
}

/* A server may deny a role any of these. Its origin is then made of the rest. */
static void read_origin(Db *db)
{
    static const char *const parts[] = {
        "SELECT CAST(system_identifier AS TEXT) FROM pg_control_system()",
        "SELECT substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8)", /* The timeline. */
        "SELECT CAST(oid AS TEXT) FROM pg_database WHERE datname = current_database()", NULL};
    Pipeline *pipeline = pipeline_of(db);
    GString *origin = g_string_new(NULL);
    FOR_EACH_NAME(sql, parts) {
        PGresult *row = NULL;
        pipeline_send_once(pipeline, sql, (PipelineReply){.rows = &row});
        pipeline_wait(pipeline);
        g_string_append_printf(origin, "/%s", PQntuples(row) ? PQgetvalue(row, 0, 0) : "");
        PQclear(row);
        if (pipeline->connection)
            g_clear_pointer(&db->failure, g_free);
    }
    g_free(db->origin);
    db->origin = g_string_free(origin, FALSE);
}

static bool connect_again(Postgres *postgres)
{
    if (postgres->pipeline.connection)
        return true;
    postgres->turn = 0;
    postgres->is_listening = false;
    postgres->pipeline.timeout = USUAL_TIMEOUT;
    if (pipeline_connect(&postgres->pipeline)) {
        pipeline_send_once(&postgres->pipeline, session_settings, (PipelineReply){0});
        wait_for_replies(&postgres->db);
    }
    if (!postgres->db.failure)
        read_origin(&postgres->db);
    return !postgres->db.failure;
}

/* Leaves the failure as it is. A connection that cannot even do this is given up. */
static void roll_back(Postgres *postgres)
{
    Pipeline *pipeline = &postgres->pipeline;
    pipeline_wait(pipeline);
    if (pipeline->connection)
        pipeline_send_once(pipeline, "ROLLBACK", (PipelineReply){0});
    pipeline_wait(pipeline);
    if (PQtransactionStatus(pipeline->connection) != PQTRANS_IDLE)
        pipeline_disconnect(pipeline);
}

static void try_begin(Postgres *postgres, DbAccess access)
{
    Pipeline *pipeline = &postgres->pipeline;
    int64_t turn = 0;
    pipeline->timeout = USUAL_TIMEOUT;
    if (access == DB_WRITE) {
        /* Each statement after the lock then sees all that its last holder committed. */
        pipeline_send(pipeline, "BEGIN ISOLATION LEVEL READ COMMITTED", NULL, (PipelineReply){0});
        pipeline_send(pipeline, "SELECT pg_advisory_xact_lock(" LOCK ")", NULL, (PipelineReply){0});
        if (!postgres->turn)
            pipeline_send_once(pipeline, "CREATE SEQUENCE IF NOT EXISTS turns", (PipelineReply){0});
        pipeline_send(pipeline, "SELECT last_value + CAST(is_called AS INT) FROM turns", NULL,
                      (PipelineReply){.number = &turn});
    } else {
        pipeline_send(pipeline, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", NULL,
                      (PipelineReply){0});
    }
    pipeline_send(pipeline, "SELECT " CLOCK, NULL, (PipelineReply){.number = &postgres->db.now});
    pipeline_wait(pipeline);
    if (access == DB_WRITE) {
        postgres->db.others_wrote = turn != postgres->turn;
        postgres->turn = turn;
    }
}

/* Nothing has been done yet, so it is safe to try again: on a new connection, if the server was
 * restarted; or without whoever has sat on the lock. */
static void begin(Db *db, DbAccess access)
{
    Postgres *postgres = (Postgres *)db;
    postgres->is_writing = access == DB_WRITE;
    postgres->has_written = false;
    if (!connect_again(postgres))
        return;
    Instant began = instant_monotonic();
    try_begin(postgres, access);
    if (db->failure && instant_monotonic() - began < USUAL_TIMEOUT) {
        roll_back(postgres);
        g_clear_pointer(&db->failure, g_free);
        if (!connect_again(postgres))
            return;
        if (access == DB_WRITE)
            pipeline_send_once(&postgres->pipeline, evict_frozen_writer, (PipelineReply){0});
        wait_for_replies(db);
        try_begin(postgres, access);
    }
    if (!db->failure)
        instant_follow(db->now);
}

static void end(Db *db)
{
    Postgres *postgres = (Postgres *)db;
    Pipeline *pipeline = &postgres->pipeline;
    if (!db->failure && postgres->is_writing && postgres->has_written)
        pipeline_send(pipeline, "SELECT nextval('turns') + 1, pg_notify('okayd', ?1)",
                      DB_VALUES(db_text(own_mark())), (PipelineReply){.number = &postgres->turn});
    if (!db->failure) {
        bool was_skipped = false;
        pipeline_send(pipeline, "COMMIT", NULL, (PipelineReply){.was_skipped = &was_skipped});
        pipeline_wait(pipeline);
        db->commit_is_uncertain = db->failure && !was_skipped;
    }
    if (db->failure) {
        postgres->turn = 0;
        roll_back(postgres);
    }
}

static void allow_long_transaction(Db *db)
{
    pipeline_of(db)->timeout = HOUR;
    pipeline_send_once(pipeline_of(db), "SET LOCAL application_name = '" PATIENT "'",
                       (PipelineReply){0});
}

static DbRows *query(Db *db, const char *sql, const DbValue *values, bool is_long)
{
    Postgres *postgres = (Postgres *)db;
    Rows *rows = g_memdup2(&(Rows){{db}, .row = -1}, sizeof *rows);
    if (is_long) {
        rows->cursor = ++postgres->open_cursors;
        g_autofree char *declaration =
            g_strdup_printf("DECLARE c%d NO SCROLL CURSOR FOR %s", rows->cursor, sql);
        pipeline_send(&postgres->pipeline, g_intern_string(declaration), values,
                      (PipelineReply){0});
    } else {
        pipeline_send(&postgres->pipeline, sql, values, (PipelineReply){.rows = &rows->result});
        wait_for_replies(db);
    }
    return &rows->rows;
}

/* More at a time, for as long as the rows are small. */
static void request(Rows *rows)
{
    bool was_small = rows->result && PQresultMemorySize(rows->result) < MAX_FETCH_SIZE;
    rows->fetched =
        CLAMP(was_small ? rows->fetched * 2 : rows->fetched / 2, MIN_FETCHED, MAX_FETCHED);
    rows->row = 0;
    g_clear_pointer(&rows->result, PQclear);
    g_autofree char *sql = g_strdup_printf("FETCH %d FROM c%d", rows->fetched, rows->cursor);
    pipeline_send_once(pipeline_of(rows->rows.db), sql, (PipelineReply){.rows = &rows->result});
    wait_for_replies(rows->rows.db);
}

static bool next(DbRows *open)
{
    Rows *rows = (Rows *)open;
    if (++rows->row == rows->fetched && rows->cursor)
        request(rows);
    return rows->row < PQntuples(rows->result);
}

/* Cursors are closed in the reverse of the order in which they were opened. */
static void close_rows(DbRows *open)
{
    Rows *rows = (Rows *)open;
    if (rows->cursor) {
        g_autofree char *sql = g_strdup_printf("CLOSE c%d", rows->cursor);
        ((Postgres *)open->db)->open_cursors--;
        if (!open->db->failure)
            pipeline_send_once(pipeline_of(open->db), sql, (PipelineReply){0});
    }
    PQclear(rows->result);
    g_free(rows);
}

static DbValue value_at(DbRows *rows, int column)
{
    return pipeline_value(((Rows *)rows)->result, ((Rows *)rows)->row, column);
}

static int64_t number_at(DbRows *rows, int column)
{
    return value_at(rows, column).number;
}

static const char *text_at(DbRows *rows, int column)
{
    return value_at(rows, column).bytes;
}

/* Autovacuum does it, and the log is the server's to recycle. */
static void scrub(Db *db G_GNUC_UNUSED, Duration timeout G_GNUC_UNUSED)
{
}

/* A small write often fits in a page that exists already, so this one has to take new ones. */
static void check_space(Db *db)
{
    if (!db->is_out_of_space)
        return;
    script(db,
           "CREATE TABLE space_check AS SELECT generate_series(1, 30000); DROP TABLE space_check");
    db->is_out_of_space = db->failure;
}

static bool wait_for_commit(Db *db, Duration timeout)
{
    Postgres *postgres = (Postgres *)db;
    Pipeline *pipeline = &postgres->pipeline;
    if (!connect_again(postgres)) {
        g_usleep((gulong)timeout * 1000);
        return false;
    }
    if (!postgres->is_listening) {
        pipeline_send_once(pipeline, "LISTEN okayd", (PipelineReply){0});
        pipeline_wait(pipeline);
        postgres->is_listening = !db->failure;
        return postgres->is_listening;
    }
    bool has_heard = false;
    pipeline_listen(pipeline, timeout);
    for (PGnotify *notice; (notice = PQnotifies(pipeline->connection)); PQfreemem(notice))
        has_heard |= !g_str_equal(notice->extra, own_mark());
    return has_heard;
}

static void close_connection(Db *db)
{
    pipeline_clear(pipeline_of(db));
}

static const Driver driver = {close_connection,
                              begin,
                              end,
                              script,
                              send,
                              wait_for_replies,
                              query,
                              next,
                              close_rows,
                              number_at,
                              text_at,
                              value_at,
                              scrub,
                              check_space,
                              .allow_long_transaction = allow_long_transaction,
                              .wait_for_commit = wait_for_commit};

Db *db_connect(const char *url, GError **error)
{
    Postgres *postgres = g_new0(Postgres, 1);
    postgres->db.driver = &driver;
    pipeline_init(&postgres->pipeline, &postgres->db, url);
    if (connect_again(postgres))
        return &postgres->db;
    fail(error, PROBLEM_UNAVAILABLE, "Cannot reach the database: %s.", postgres->db.failure);
    db_close(&postgres->db);
    return NULL;
}
