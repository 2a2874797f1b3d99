/* One end of a pipe that carries lines, on a libuv loop. */
#pragma once

#include <glib.h>
#include <uv.h>

/* Gets each line without its break, with a NUL after it. `line` is NULL, once, when the pipe has
 * ended or a line has passed 64 MiB. */
typedef void LineReader(const char *line, size_t length, void *data);

typedef struct {
    uv_pipe_t pipe;
    GString *unread;
    LineReader *reader;
    void *data;
} LinePipe;

/* Open `pipe` between these two. */
void line_pipe_init(LinePipe *lines, uv_loop_t *loop);
void line_pipe_read(LinePipe *lines, LineReader *reader, void *data);

/* Copies the line, and adds its break. What cannot be written is lost. */
void line_pipe_write(LinePipe *lines, const char *line, size_t length);

/* At once, and harmless if repeated. */
void line_pipe_close(LinePipe *lines);
