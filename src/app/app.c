#include "app/app.h"

#include "app/control.h"
#include "base/log.h"
#include "base/problem.h"
#include "config/load.h"
#include "net/loop.h"
#include "queue/queues.h"
#include "server/http.h"
#include "server/server.h"

#include <curl/curl.h>
#include <malloc.h>
#include <sys/resource.h>

#define TRIM_EVERY (2 * SECOND)
#define SENDS_MAY_FINISH_FOR (3 * SECOND)
/* libwebsockets keeps tables as large as this limit, so it is not raised any further. */
enum { MOST_FILES = 65536 };

static const int signal_numbers[] = {SIGHUP, SIGTERM, SIGINT};

typedef struct {
    const char *config_file;
    uv_loop_t loop;
    uv_signal_t signals[G_N_ELEMENTS(signal_numbers)];
    uv_timer_t patience;
    uv_timer_t trimming;
    uv_work_t loading;
    Channels *channels;
    Queues *queues;
    Engine *engine;
    Server *server;
    Control *control;
    bool is_stopping;

    /* A reload reads the file off the loop. It lasts until the engine has taken or refused it. */
    bool is_loading;
    bool loads_again;
    const Config *loaded;
    const Templates *loaded_templates;
    GError *load_error;
} App;

static const Config *load_servable(const char *file, const Templates **templates, GError **error)
{
    g_autoptr(ConfigRef) config = config_load(file, WITH_SECRETS, error);
    if (!config)
        return NULL;
    *templates = templates_load(config->templates_dir, error);
    if (!*templates)
        return NULL;
    FOR_EACH_NAME(warning, config->warnings)
        log_warning("%s", warning);
    return g_steal_pointer(&config);
}

static void send_attempt(Attempt *attempt, void *data)
{
    App *app = data;
    if (attempt->to.channel->format == FORMAT_STREAM)
        queues_send(attempt, app->queues);
    else
        channels_send(attempt, app->channels);
}

static void start_listening(App *app)
{
    channels_listen(app->channels, app->engine);
    queues_listen(app->queues, app->engine);
}

static void start_reload(void *data);

/* All or nothing: the templates change only once the configuration is in force. */
static void finish_reload(App *app, const GError *error)
{
    g_autoptr(TemplatesRef) templates = g_steal_pointer(&app->loaded_templates);
    if (!error)
        channels_set_templates(app->channels, g_steal_pointer(&templates));
    if (!error && !app->is_stopping)
        start_listening(app);
    server_note_reload(app->server, error);
    if (error)
        log_error("Not reloaded; the old configuration is still in force. %s", error->message);
    else
        log_info("Reloaded %s.", app->config_file);
    control_answer(app->control, error ? error->message : CONTROL_OK);

    app->is_loading = false;
    if (app->loads_again)
        start_reload(app);
}

static void on_reloaded(const Outcome *outcome, void *app)
{
    finish_reload(app, outcome->error);
}

static bool can_change_live(const Config *old, const Config *config, GError **error)
{
    return (g_str_equal(old->listen_host, config->listen_host) &&
            old->listen_port == config->listen_port &&
            g_str_equal(old->data_dir, config->data_dir) &&
            g_strcmp0(old->database, config->database) == 0) ||
           fail(error, PROBLEM_SETUP, "Changing listen, data_dir or database needs a restart.");
}

static void load_again(uv_work_t *loading)
{
    App *app = loading->data;
    app->loaded = load_servable(app->config_file, &app->loaded_templates, &app->load_error);
}

static void on_loaded(uv_work_t *loading, int status G_GNUC_UNUSED)
{
    App *app = loading->data;
    g_autoptr(ConfigRef) config = g_steal_pointer(&app->loaded);
    g_autoptr(GError) error = g_steal_pointer(&app->load_error);
    if (!error && app->is_stopping)
        fail(&error, PROBLEM_UNAVAILABLE, "The service is stopping.");
    if (!error && can_change_live(engine_config(app->engine), config, &error))
        engine_reload(app->engine, config, on_reloaded, app);
    else
        finish_reload(app, error);
}

static void start_reload(void *data)
{
    App *app = data;
    app->loads_again = app->is_loading;
    if (app->is_loading || app->is_stopping)
        return;
    app->is_loading = true;
    app->loading.data = app;
    control_note_reading(app->control);
    uv_queue_work(&app->loop, &app->loading, load_again, on_loaded);
}

static void on_signal(uv_signal_t *handle, int number)
{
    App *app = handle->data;
    if (number != SIGHUP)
        app->is_stopping = true;
    else if (app->control)
        start_reload(app);
}

static void prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ,
           SIG_IGN); /* A write past the limit on file size then fails, like a full disk. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MIN(files.rlim_max, MOST_FILES);
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void on_patience_over(uv_timer_t *patience)
{
    channels_abort(((App *)patience->data)->channels);
}

static bool is_stopping(void *app)
{
    return ((App *)app)->is_stopping;
}

static bool is_idle(void *data)
{
    const App *app = data;
    return !app->is_loading && server_is_idle(app->server) && engine_is_idle(app->engine) &&
           channels_is_idle(app->channels) && queues_is_idle(app->queues);
}

/* Otherwise the process would keep all that its busiest moment took. */
static void on_trimming(uv_timer_t *trimming)
{
    if (engine_is_idle(((App *)trimming->data)->engine))
        malloc_trim(0);
}

static void wind_down(App *app)
{
    log_info("Stopping.");
    server_wind_down(app->server);
    channels_wind_down(app->channels);
    queues_wind_down(app->queues);
    engine_wind_down(app->engine);
    uv_timer_start(&app->patience, on_patience_over, SENDS_MAY_FINISH_FOR, SECOND / 10);
    loop_run_until(&app->loop, is_idle, app);
}

static void close_all(App *app)
{
    g_clear_pointer(&app->control, control_close);
    if (app->server)
        server_close(app->server);
    if (app->engine)
        engine_close(app->engine);
    channels_close(app->channels);
    queues_close(app->queues);
    FOR_EACH(handle, app->signals, G_N_ELEMENTS(app->signals))
        uv_close((uv_handle_t *)handle, NULL);
    uv_close((uv_handle_t *)&app->patience, NULL);
    uv_close((uv_handle_t *)&app->trimming, NULL);
    uv_run(&app->loop, UV_RUN_DEFAULT);
    g_clear_pointer(&app->server, server_free);
    channels_free(app->channels);
    uv_loop_close(&app->loop);
}

static void open_loop(App *app)
{
    uv_loop_init(&app->loop);
    uv_timer_init(&app->loop, &app->patience);
    uv_timer_init(&app->loop, &app->trimming);
    app->patience.data = app->trimming.data = app;
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++) {
        uv_signal_init(&app->loop, &app->signals[i]);
        app->signals[i].data = app;
        uv_signal_start(&app->signals[i], on_signal, signal_numbers[i]);
    }
}

bool app_serve(const char *config_file, bool may_revert, GError **error)
{
    const Templates *templates = NULL;
    g_autoptr(ConfigRef) config = load_servable(config_file, &templates, error);
    if (!config)
        return false;
    prepare_process();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    App app = {.config_file = config_file};
    open_loop(&app);
    app.channels = channels_new(&app.loop, templates);
    app.queues = queues_new(&app.loop);
    /* First, so that a node that cannot start does not put its configuration in force for all. */
    int listener = http_listen(config->listen_host, config->listen_port, error);
    app.engine =
        listener < 0 ? NULL : engine_open(&app.loop, config, may_revert, send_attempt, &app, error);
    app.server =
        app.engine ? server_open(&app.loop, listener, app.engine, app.channels, error) : NULL;

    bool started = app.server;
    if (started) {
        app.control = control_open(&app.loop, config_file, start_reload, &app);
        start_listening(&app);
        uv_timer_start(&app.trimming, on_trimming, TRIM_EVERY, TRIM_EVERY);
        log_info("Listening on %s, with data in %s.", config->local_url,
                 config->has_database ? "PostgreSQL" : config->data_dir);
        loop_run_until(&app.loop, is_stopping, &app);
        wind_down(&app);
    }
    close_all(&app);
    curl_global_cleanup();
    return started;
}
