/* A file that holds some disk space in reserve, so that the service can still start, reload and
 * erase when the disk is full. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Creates the file if it is missing. Returns false if the disk has no room for it. */
bool disk_reserve_hold(const char *path);

/* Deletes the file if the disk has less free space than the file holds. Returns whether it did. */
bool disk_reserve_release_if_needed(const char *path);

/* Whether the disk's free space, plus `reusable` free bytes inside the database, is enough for
 * ordinary work. */
bool disk_has_space(const char *path, int64_t reusable);
