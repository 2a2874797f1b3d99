#include "db/disk_reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Erasing a 2 MiB request writes that much to the write-ahead log. On a small disk, the reserve is
 * limited to a fraction of the disk's size. */
enum { MAX_RESERVE = 8 * 1024 * 1024, DISK_PER_RESERVE = 16, RESERVE_PER_WORKING_SPACE = 4 };

typedef struct {
    int64_t free;
    int64_t reserve;
} Space;

static Space measure_space(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct statvfs disk = {0};
    statvfs(folder, &disk);
    return (Space){(int64_t)((geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize),
                   MIN((int64_t)(disk.f_blocks * disk.f_frsize) / DISK_PER_RESERVE, MAX_RESERVE)};
}

static char *partial_path(const char *path)
{
    return g_strconcat(path, ".partial", NULL);
}

/* Until the disk has room for the whole reserve, a ".partial" file holds whatever space is free. */
bool disk_reserve_hold(const char *path)
{
    if (access(path, F_OK) == 0)
        return true;
    g_autofree char *partial = partial_path(path);
    Space space = measure_space(path);
    int file = open(partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int failure = file < 0 ? errno : posix_fallocate(file, 0, space.reserve);
    bool is_full = failure == ENOSPC || failure == EDQUOT;
    if (file >= 0 && is_full && space.free)
        posix_fallocate(file, lseek(file, 0, SEEK_END), space.free);
    if (file >= 0)
        close(file);
    if (!is_full)
        rename(partial, path);
    return !is_full;
}

bool disk_reserve_release_if_needed(const char *path)
{
    g_autofree char *partial = partial_path(path);
    Space space = measure_space(path);
    return space.free < space.reserve && (unlink(path) == 0 || unlink(partial) == 0);
}

bool disk_has_space(const char *path, int64_t reusable)
{
    Space space = measure_space(path);
    return space.free + reusable >= space.reserve / RESERVE_PER_WORKING_SPACE;
}
