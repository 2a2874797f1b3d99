#include "service/reload_socket.h"

#include "util/digest.h"
#include "util/log.h"
#include "util/problem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 16, MAX_RESPONSE_SIZE = 4096, RESPONSE_TIMEOUT_SECONDS = 60 };

struct ReloadSocket {
    uv_poll_t poll;
    int listener;

    /* The clients' sockets. The first `covered_count` of them connected before the file was
     * read. */
    GArray *waiting;
    guint covered_count;
    void (*on_request)(void *data);
    void *data;
};

/* Binds or connects. The socket's name uses the real path of the folder but not of the file,
 * because the file may be a symbolic link that gets replaced. */
static int open_socket(const char *config_file, bool listens)
{
    g_autofree char *folder = g_path_get_dirname(config_file);
    g_autofree char *real_folder = realpath(folder, NULL);
    g_autofree char *name = g_path_get_basename(config_file);
    g_autofree char *path = g_build_filename(real_folder ? real_folder : folder, name, NULL);
    Digest digest = digest_of(path, strlen(path));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "okayd/%s",
               digest_text(&digest).text);

    struct sockaddr *generic = (struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
    if (fd < 0 || (listens ? bind(fd, generic, sizeof address) == 0 && listen(fd, BACKLOG) == 0
                           : connect(fd, generic, sizeof address) == 0))
        return fd;
    int saved_errno = errno;
    close(fd);
    errno = saved_errno;
    return -1;
}

static uid_t peer_user(int fd)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.uid;
}

static void respond_to_client(int client, const char *response)
{
    send(client, response, MIN(strlen(response), MAX_RESPONSE_SIZE), MSG_NOSIGNAL);
    close(client);
}

static void on_client(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    ReloadSocket *reload_socket = poll->data;
    int client = accept4(reload_socket->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return;
    if (peer_user(client) != 0 && peer_user(client) != geteuid()) {
        respond_to_client(client, "Only root or the service's own user may ask for a reload.");
        return;
    }
    g_array_append_val(reload_socket->waiting, client);
    reload_socket->on_request(reload_socket->data);
}

ReloadSocket *reload_socket_open(uv_loop_t *loop, const char *config_file,
                                 void (*on_request)(void *data), void *data)
{
    ReloadSocket *reload_socket = g_new(ReloadSocket, 1);
    *reload_socket = (ReloadSocket){
        .waiting = g_array_new(FALSE, FALSE, sizeof(int)), .on_request = on_request, .data = data};
    reload_socket->listener = open_socket(config_file, true);
    if (reload_socket->listener < 0) {
        log_warning("`okayd reload` will not reach this process, but SIGHUP will: %s.",
                    g_strerror(errno));
        return reload_socket;
    }
    uv_poll_init(loop, &reload_socket->poll, reload_socket->listener);
    reload_socket->poll.data = reload_socket;
    uv_poll_start(&reload_socket->poll, UV_READABLE, on_client);
    return reload_socket;
}

void reload_socket_begin_reload(ReloadSocket *reload_socket)
{
    reload_socket->covered_count = reload_socket->waiting->len;
}

void reload_socket_respond(ReloadSocket *reload_socket, const char *response)
{
    FOR_EACH(client, &g_array_index(reload_socket->waiting, int, 0), reload_socket->covered_count)
        respond_to_client(*client, response);
    g_array_remove_range(reload_socket->waiting, 0, reload_socket->covered_count);
    reload_socket->covered_count = 0;
}

static void free_reload_socket(ReloadSocket *reload_socket)
{
    g_array_unref(reload_socket->waiting);

    g_free(reload_socket);
}

static void on_closed(uv_handle_t *poll)
{
    free_reload_socket(poll->data);
}

void reload_socket_close(ReloadSocket *reload_socket)
{
    reload_socket_begin_reload(reload_socket);
    reload_socket_respond(reload_socket, "The service is stopping.");
    if (reload_socket->listener < 0) {
        free_reload_socket(reload_socket);
        return;
    }
    uv_close((uv_handle_t *)&reload_socket->poll, on_closed);
    close(reload_socket->listener);
}

const char *reload_socket_request(Arena *arena, const char *config_file, GError **error)
{
    int fd = open_socket(config_file, false);
    if (fd < 0) {
        fail(error, PROBLEM_UNAVAILABLE, "No service is running with %s on this machine.",
             config_file);
        return NULL;
    }
    char *response = arena_alloc(arena, MAX_RESPONSE_SIZE + 1);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){RESPONSE_TIMEOUT_SECONDS, 0},
               sizeof(struct timeval));
    bool is_allowed = !geteuid() || peer_user(fd) == geteuid();
    ssize_t length = is_allowed ? recv(fd, response, MAX_RESPONSE_SIZE, MSG_WAITALL) : 0;
    close(fd);
    if (length > 0)
        return response;
    fail(error, PROBLEM_UNAVAILABLE, "%s",
         is_allowed ? "The service did not respond. See its log."
                    : "Run this as root or as the service's user.");
    return NULL;
}
