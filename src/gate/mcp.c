/* `okayd mcp`: a proxy between an MCP client and a stdio server. The event loop owns the pipes and
 * the stage of every tool call. Each call to the okayd service blocks, so it runs on its own worker
 * thread. */
#include "console/api_client.h"
#include "gate/gate.h"

#include "gate/line_pipe.h"
#include "gate/mcp_messages.h"
#include "net/loop.h"
#include "net/thread_pool.h"
#include "util/digest.h"
#include "util/json_write.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT (50 * SECOND) /* Clients usually time out at 60 s. */
#define TICK_INTERVAL (SECOND / 5)
#define PROGRESS_INTERVAL (2 * SECOND)
enum { MAX_WAITING = 256 };

/* ASKING, REPORTING and WITHDRAWING run on a worker thread. A call is PARKED when its approval is
 * still pending and the client has been told to repeat the call. */
typedef enum { ASKING, PARKED, AT_SERVER, REPORTING, WITHDRAWING } CallStage;

typedef struct {
    ApiClient api;
    const char *name;
    const char *session;
    Duration timeout;
    uv_loop_t loop;
    uv_process_t server;
    uv_timer_t tick;
    LinePipe from_client, to_client, from_server, to_server;
    ThreadPool *workers;
    GAsyncQueue *idle_clients;
    GPtrArray *calls;
    gint is_closing;
    bool server_output_is_open; /* False once the server's output has ended. */
    int exit_code;              /* The server's exit code, or -1 while it runs. */
} Proxy;

typedef struct {
    Arena *arena;
    Proxy *proxy;
    CallStage stage;
    const Json *message;
    const char *line; /* The message as it will be forwarded to the server. */
    const char *id;   /* `id`, `progress_token` and `action` are canonical JSON text. */
    const char *progress_token;
    const char *action;
    Gate gate;
    GateResult gate_result;
    gint is_cancelled;
    bool has_succeeded;
    const char *result;
    int progress;
    uint64_t progress_due;
} ToolCall;

static void send_line(LinePipe *pipe, const char *line)
{
    line_pipe_write(pipe, line, strlen(line));
}

static const char *json_text_at(Arena *arena, const Json *message, const char *path)
{
    return json_find(message, path) ? json_canonical(arena, json_find(message, path)) : NULL;
}

/* Finds the call in `stage` whose string member at `offset` equals `text`. */
static ToolCall *find_call(const Proxy *proxy, CallStage stage, size_t offset, const char *text)
{
    for (guint i = 0; text && i < proxy->calls->len; i++) {
        ToolCall *call = proxy->calls->pdata[i];
        if (call->stage == stage &&
            g_strcmp0(G_STRUCT_MEMBER(const char *, call, offset), text) == 0)
            return call;
    }
    return NULL;
}
#define FIND_CALL(proxy, stage, member, text) \
    find_call(proxy, stage, offsetof(ToolCall, member), text)

static void remove_call(ToolCall *call)
{
    g_ptr_array_remove(call->proxy->calls, call);
    arena_unref(call->arena);
}

static void start_stage(ToolCall *call, CallStage stage)
{
    call->stage = stage;
    thread_pool_push(call->proxy->workers, call);
}

static bool is_client_gone(void *data)
{
    ToolCall *call = data;
    return g_atomic_int_get(&call->is_cancelled) || g_atomic_int_get(&call->proxy->is_closing);
}

static void call_service(void *job)
{
    ToolCall *call = job;
    okayd_client *client = g_async_queue_try_pop(call->proxy->idle_clients);
    call->gate.client = client = client ? client : api_client_new_client(&call->proxy->api);
    if (call->stage == ASKING)
        call->gate_result = gate_pass(&call->gate, call->arena);
    else if (call->stage == REPORTING)
        gate_report(client, call->gate_result.id, call->has_succeeded, call->result, 0);
    else
        gate_cancel(client, call->gate_result.id, "Its caller left.");
    g_async_queue_push(call->proxy->idle_clients, client);
}

static void forward_call(ToolCall *call)
{
    const Json *input = json_get(call->gate_result.action, "input");
    if (call->gate_result.is_edited)
        call->line = json_canonical(call->arena,
                                    json_with_path(call->arena, call->message, "params.arguments",
                                                   input ? input : &(Json){.type = JSON_OBJECT}));
    call->stage = AT_SERVER;
    send_line(&call->proxy->to_server, call->line);
}

static void on_service_call_done(void *job)
{
    ToolCall *call = job;
    const GateResult *gate_result = &call->gate_result;
    if (call->stage != ASKING) {
        remove_call(call);
    } else if (is_client_gone(call)) {
        call->result = "Its caller left before it ran.";
        if (gate_result->action || gate_result->is_pending)
            start_stage(call, gate_result->action ? REPORTING : WITHDRAWING);
        else
            remove_call(call);
    } else if (gate_result->action) {
        forward_call(call);
    } else {
        const char *text =
            gate_result->is_pending
                ? "This has not run: its approval is still pending. To go on waiting, make exactly "
                  "the same call again."
                : arena_printf(call->arena, "This has not run. %s", gate_result->message);
        send_line(&call->proxy->to_client,
                  mcp_refusal(call->arena, json_get(call->message, "id"), text));
        call->stage = PARKED;
        if (!gate_result->is_pending)
            remove_call(call);
    }
}

/* Starts the approval of a tool call. Returns NULL, or the reason why it cannot be started. */
static const char *start_call(Proxy *proxy, Arena *arena, const Json *message, const char *line)
{
    const Json *request = mcp_request_for(arena, message, proxy->name, proxy->session);
    const char *id = json_text_at(arena, message, "id");
    if (!request || FIND_CALL(proxy, ASKING, id, id) || FIND_CALL(proxy, AT_SERVER, id, id))
        return "Another call has this id, or this one is nested too deeply.";
    int waiting = 0;
    for (guint i = 0; i < proxy->calls->len; i++)
        waiting += ((ToolCall *)proxy->calls->pdata[i])->stage == ASKING;
    if (waiting >= MAX_WAITING)
        return "Too many calls are waiting for approval.";

    ToolCall *call = ARENA_NEW(arena, ToolCall, 1);
    *call = (ToolCall){arena_ref(arena),
                       proxy,
                       ASKING,
                       message,
                       line,
                       id,
                       json_text_at(arena, message, "params._meta.progressToken"),
                       json_text_at(arena, request, "action"),
                       .gate = {.request = request,
                                "input",
                                .timeout = proxy->timeout,
                                .keep_pending = true,
                                is_client_gone,
                                call},
                       .progress_due = uv_now(&proxy->loop) + TICK_INTERVAL};
    ToolCall *earlier = FIND_CALL(proxy, PARKED, action, call->action);
    if (earlier) {
        call->gate.resume_id = arena_text(arena, earlier->gate_result.id);
        remove_call(earlier);
    }
    g_ptr_array_add(proxy->calls, call);
    start_stage(call, ASKING);
    return NULL;
}

static void begin_shutdown(Proxy *proxy)
{
    g_atomic_int_set(&proxy->is_closing, true);
    line_pipe_close(&proxy->from_client);
    for (guint i = 0; i < proxy->calls->len; i++)
        if (((ToolCall *)proxy->calls->pdata[i])->stage == PARKED)
            start_stage(proxy->calls->pdata[i], WITHDRAWING);
}

static void on_client_line(const char *line, size_t length, void *data)
{
    Proxy *proxy = data;
    if (!line)
        begin_shutdown(proxy);
    if (!line || strspn(line, " \t\r") == length)
        return;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Json *message = json_read(arena, line, length, JSON_OWN_DEPTH, &error);
    const char *refusal = message ? mcp_validate_message(arena, message) : error->message;
    if (!refusal) {
        const char *compact = mcp_line_to_forward(arena, line, length);
        const char *cancelled = mcp_is_method(message, "notifications/cancelled")
                                    ? json_text_at(arena, message, "params.requestId")
                                    : NULL;
        ToolCall *unsent = FIND_CALL(proxy, ASKING, id, cancelled);
        ToolCall *sent = FIND_CALL(proxy, AT_SERVER, id, cancelled);
        if (sent)
            remove_call(sent);
        if (unsent)
            g_atomic_int_set(&unsent->is_cancelled, true);
        else if (mcp_is_method(message, "tools/call"))
            refusal = start_call(proxy, arena, message, compact);
        else
            send_line(&proxy->to_server, compact);
    }
    if (refusal)
        send_line(&proxy->to_client,
                  mcp_error(arena, json_get(message, "id"),
                            message ? RPC_INVALID_REQUEST : RPC_PARSE_ERROR, refusal));
}

static void on_server_line(const char *line, size_t length, void *data)
{
    Proxy *proxy = data;
    if (!line) {
        proxy->server_output_is_open = false;
        begin_shutdown(proxy);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    const Json *message =
        proxy->calls->len ? json_read(arena, line, length, JSON_OWN_DEPTH, NULL) : NULL;
    /* The server's own requests have ids too, which may be the same as the client's. */
    ToolCall *answered = json_get(message, "method")
                             ? NULL
                             : FIND_CALL(proxy, AT_SERVER, id, json_text_at(arena, message, "id"));
    const ToolCall *progressed =
        mcp_is_method(message, "notifications/progress")
            ? FIND_CALL(proxy, AT_SERVER, progress_token,
                        json_text_at(arena, message, "params.progressToken"))
            : NULL;
    if (progressed && progressed->progress)
        send_line(&proxy->to_client, mcp_progress_after(arena, message, progressed->progress));
    else if (answered && answered->gate_result.is_edited)
        send_line(&proxy->to_client,
                  mcp_with_note(
                      arena, message,
                      arena_printf(
                          arena, "A person changed this call. It ran with the arguments %s.",
                          json_canonical(arena, json_get(answered->gate_result.action, "input")))));
    else
        line_pipe_write(&proxy->to_client, line, length);
    const char *kind = json_get_text(json_get(message, "result"), "resultType");
    if (answered &&
        (json_find(message, "result.task") || (kind && !g_str_equal(kind, "complete")))) {
        /* The tool has not finished, and its final result will not arrive as a response to this
         * call, so there is no execution to report. */
        remove_call(answered);
    } else if (answered) {
        answered->has_succeeded =
            json_get(message, "result") && !json_get_bool(json_get(message, "result"), "isError");
        start_stage(answered, REPORTING);
    }
}

static void on_tick(uv_timer_t *tick)
{
    Proxy *proxy = tick->data;
    if (gate_was_signalled(NULL))
        begin_shutdown(proxy);
    for (guint i = 0; i < proxy->calls->len; i++) {
        ToolCall *call = proxy->calls->pdata[i];
        if (call->stage != ASKING || !call->progress_token || is_client_gone(call) ||
            uv_now(&proxy->loop) < call->progress_due)
            continue;
        g_autoptr(Arena) arena = arena_new();
        call->progress_due = uv_now(&proxy->loop) + PROGRESS_INTERVAL;
        send_line(&proxy->to_client,
                  mcp_progress(arena, json_find(call->message, "params._meta.progressToken"),
                               ++call->progress));
    }
}

static void on_server_exit(uv_process_t *server, int64_t status, int signal)
{
    Proxy *proxy = server->data;
    proxy->exit_code = signal ? EXIT_SIGNALLED + signal : (int)status;
    gate_pass_signals_to(0);
    begin_shutdown(proxy);
}

static int start_server(Proxy *proxy)
{
    Names words = proxy->api.cli->words;
    g_auto(GStrv) environment = gate_environment(proxy->api.known_keys);
    uv_stdio_container_t files[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = (uv_stream_t *)&proxy->to_server.pipe},
        {UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&proxy->from_server.pipe},
        {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    proxy->server.data = proxy;
    return uv_spawn(&proxy->loop, &proxy->server,
                    &(uv_process_options_t){on_server_exit, words[0], (char **)words, environment,
                                            .stdio_count = G_N_ELEMENTS(files), .stdio = files});
}

/* During shutdown, closes the server's input once everything queued for it has been written.
 * Returns true when the proxy can exit. */
static bool advance_shutdown(void *data)
{
    Proxy *proxy = data;
    if (proxy->is_closing && !proxy->to_server.pipe.write_queue_size)
        line_pipe_close(&proxy->to_server);
    bool has_output = proxy->server_output_is_open || proxy->to_client.pipe.write_queue_size;
    return proxy->exit_code >= 0 && !thread_pool_load(proxy->workers) &&
           (!has_output || gate_was_signalled(NULL));
}

static void relay(Proxy *proxy)
{
    gate_pass_signals_to(proxy->server.pid);
    /* Use duplicates of the descriptors, because libuv makes a pipe non-blocking and closes it. */
    uv_pipe_open(&proxy->from_client.pipe, dup(STDIN_FILENO));
    uv_pipe_open(&proxy->to_client.pipe, dup(STDOUT_FILENO));
    line_pipe_read(&proxy->from_client, on_client_line, proxy);
    line_pipe_read(&proxy->from_server, on_server_line, proxy);
    uv_timer_start(&proxy->tick, on_tick, TICK_INTERVAL, TICK_INTERVAL);
    loop_run_until(&proxy->loop, advance_shutdown, proxy);
}

static Exit serve(Proxy *proxy)
{
    LinePipe *pipes[] = {&proxy->from_client, &proxy->to_client, &proxy->from_server,
                         &proxy->to_server};
    g_autoptr(GPtrArray) calls = proxy->calls = g_ptr_array_new();
    g_autoptr(GAsyncQueue) clients = g_async_queue_new_full((GDestroyNotify)okayd_client_free);
    proxy->idle_clients = clients;
    uv_loop_init(&proxy->loop);
    uv_timer_init(&proxy->loop, &proxy->tick);
    proxy->tick.data = proxy;
    proxy->workers =
        thread_pool_new(&proxy->loop, THREADS_AS_NEEDED, call_service, on_service_call_done);
    for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++)
        line_pipe_init(pipes[i], &proxy->loop);

    int error = start_server(proxy);
    if (!error)
        relay(proxy);

    while (calls->len)
        remove_call(calls->pdata[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++)
        line_pipe_close(pipes[i]);
    thread_pool_close(proxy->workers);
    uv_close((uv_handle_t *)&proxy->tick, NULL);
    uv_close((uv_handle_t *)&proxy->server, NULL);
    uv_run(&proxy->loop, UV_RUN_DEFAULT);
    uv_loop_close(&proxy->loop);
    return error ? cli_fail("Cannot start %s: %s.", proxy->api.cli->words[0], uv_strerror(error))
                 : (Exit)proxy->exit_code;
}

static Exit run(Invocation *cli)
{
    Proxy proxy = {.api = {cli, .key_role = AS_AGENT, .is_gate = true},
                   .timeout = DEFAULT_TIMEOUT,
                   .server_output_is_open = true,
                   .exit_code = -1};
    const char *timeout_text = NULL;
    cli_text(cli, "name", &proxy.name, "TEXT", "The action's `server` (the command's name)");
    cli_text(cli, "timeout", &timeout_text, "DURATION",
             "Answer that approval is pending after this long (50s)");
    cli_takes_command(cli);
    if (!api_client_open(&proxy.api, 1, G_MAXINT))
        return EXIT_ERROR;
    if (!gate_read_timeout(timeout_text, &proxy.timeout))
        return EXIT_ERROR;
    if (uv_guess_handle(STDIN_FILENO) == UV_FILE || uv_guess_handle(STDOUT_FILENO) == UV_FILE)
        return cli_fail(
            "This command must be started by an MCP client, with pipes for its input and output.");
    /* The default name leaves out the server's arguments, which often contain secrets. */
    proxy.name = proxy.name ? proxy.name
                            : arena_adopt(cli->arena, g_path_get_basename(cli->words[0]), g_free);
    proxy.session = arena_adopt(cli->arena, random_text("mcp-"), g_free);
    signal(SIGPIPE, SIG_IGN);
    gate_catch_signals();
    return serve(&proxy);
}

const CliCommand mcp_command = {
    "mcp", "-- SERVER...", "Gate the tools of a stdio MCP server.",
    "An MCP client starts this in place of the server's own command.\n\nExample:\n"
    "  okayd mcp --name files -- ./file-server /srv/docs",
    run};
