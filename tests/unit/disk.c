#include "disk.h"

#include "suites.h"

#include <sqlite3.h>

enum { SECTOR = 512, MAX_REGIONS = 8 };

typedef struct {
    GByteArray *seen;   /* What a read gives. */
    GByteArray *synced; /* What is sure to outlast the power. */
} Content;

typedef struct {
    sqlite3_file base;
    Content *content;
    void *regions[MAX_REGIONS];
} File;

static struct {
    GHashTable *files;
    Fault fault;
    int countdown; /* Below zero for no fault. */
    gboolean has_faulted;
} disk;

static void resize(GByteArray *bytes, sqlite3_int64 size)
{
    guint old = bytes->len;
    g_byte_array_set_size(bytes, (guint)size);
    if (bytes->len > old)
        memset(bytes->data + old, 0, bytes->len - old);
}

static void copy(GByteArray *to, const GByteArray *from)
{
    g_byte_array_append(g_byte_array_set_size(to, 0), from->data, from->len);
}

static int fault_for(gboolean grows, int code)
{
    gboolean begins = disk.countdown >= 0 && disk.countdown-- == 0;
    disk.has_faulted |= begins;
    if (disk.fault == FAULT_FULL)
        return disk.has_faulted && grows ? SQLITE_FULL : SQLITE_OK;
    return (disk.fault == FAULT_POWER ? disk.has_faulted : begins) ? code : SQLITE_OK;
}

static int read_at(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    const GByteArray *seen = ((File *)file)->content->seen;
    sqlite3_int64 there = CLAMP(seen->len - offset, 0, length);
    memset(bytes, 0, (size_t)length);
    if (there)
        memcpy(bytes, seen->data + offset, (size_t)there);
    return there == length ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_at(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    GByteArray *seen = ((File *)file)->content->seen;
    int fault = fault_for(offset + length > seen->len, SQLITE_IOERR_WRITE);
    if (fault)
        return fault;
    resize(seen, MAX(seen->len, offset + length));
    memcpy(seen->data + offset, bytes, (size_t)length);
    return SQLITE_OK;
}

static int cut(sqlite3_file *file, sqlite3_int64 size)
{
    int fault = fault_for(FALSE, SQLITE_IOERR_TRUNCATE);
    if (!fault)
        resize(((File *)file)->content->seen, size);
    return fault;
}

static int sync_file(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    Content *content = ((File *)file)->content;
    int fault = fault_for(FALSE, SQLITE_IOERR_FSYNC);
    if (!fault)
        copy(content->synced, content->seen);
    return fault;
}

static int size_of(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = ((File *)file)->content->seen->len;
    return SQLITE_OK;
}

static int map_region(sqlite3_file *file, int index, int size, int extends G_GNUC_UNUSED,
                      void volatile **region)
{
    void **own = &((File *)file)->regions[index];
    *region = *own = *own ? *own : arena_alloc(scratch, (size_t)size);
    return SQLITE_OK;
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"
static int agree(sqlite3_file *file)
{
    return SQLITE_OK;
}
static int agree_to(sqlite3_file *file, int what)
{
    return SQLITE_OK;
}
static int agree_to_lock(sqlite3_file *file, int offset, int count, int flags)
{
    return SQLITE_OK;
}
static int is_reserved(sqlite3_file *file, int *answer)
{
    return *answer = 0;
}
static int reload_socket(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}
static int sector_size(sqlite3_file *file)
{
    return SECTOR;
}
static int traits(sqlite3_file *file)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}
static void barrier(sqlite3_file *file)
{
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    static const sqlite3_io_methods methods = {2,
                                               agree,
                                               read_at,
                                               write_at,
                                               cut,
                                               sync_file,
                                               size_of,
                                               agree_to,
                                               agree_to,
                                               is_reserved,
                                               reload_socket,
                                               sector_size,
                                               traits,
                                               map_region,
                                               agree_to_lock,
                                               barrier,
                                               .xShmUnmap = agree_to};
    Content *content = g_hash_table_lookup(disk.files, name);
    if (!content) {
        content = g_memdup2(&(Content){g_byte_array_new(), g_byte_array_new()}, sizeof *content);
        g_hash_table_insert(disk.files, g_strdup(name), content);
    }
    *(File *)file = (File){{&methods}, .content = content};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int remove_file(sqlite3_vfs *vfs, const char *name, int syncs)
{
    int fault = fault_for(FALSE, SQLITE_IOERR_DELETE);
    if (!fault)
        g_hash_table_remove(disk.files, name);
    return fault;
}

static int has_file(sqlite3_vfs *vfs, const char *name, int flags, int *answer)
{
    const Content *content = g_hash_table_lookup(disk.files, name);
    *answer = content && content->seen->len;
    return SQLITE_OK;
}
// NOLINTEND(misc-unused-parameters)

static void free_content(void *data)
{
    Content *content = data;
    g_byte_array_unref(content->seen);
    g_byte_array_unref(content->synced);
    g_free(content);
}

void disk_install(void)
{
    static sqlite3_vfs vfs;
    if (!disk.files) {
        disk.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_content);
        vfs = *sqlite3_vfs_find(NULL);
        vfs.zName = "disk";
        vfs.szOsFile = sizeof(File);
        vfs.xOpen = open_file;
        vfs.xDelete = remove_file;
        vfs.xAccess = has_file;
        sqlite3_vfs_register(&vfs, TRUE);
    }
    g_hash_table_remove_all(disk.files);
    disk_mend();
}

void disk_plan(Fault fault, int at)
{
    disk.fault = fault;
    disk.countdown = at;
    disk.has_faulted = FALSE;
}

gboolean disk_has_faulted(void)
{
    return disk.has_faulted;
}

void disk_mend(void)
{
    disk_plan(FAULT_ONCE, -1);
}

void disk_lose_power(GRand *random)
{
    GHashTableIter each;
    Content *content;
    g_hash_table_iter_init(&each, disk.files);
    while (g_hash_table_iter_next(&each, NULL, (void **)&content)) {
        double share_kept = g_rand_int_range(random, 0, 3) / 2.0;
        const GByteArray *seen = content->seen;
        for (guint at = 0; at < seen->len; at += SECTOR) {
            guint length = MIN(SECTOR, seen->len - at);
            if (g_rand_double(random) >= share_kept)
                continue;
            resize(content->synced, MAX(content->synced->len, at + length));
            memcpy(content->synced->data + at, seen->data + at, length);
        }
        copy(content->seen, content->synced);
    }
    disk_mend();
}
