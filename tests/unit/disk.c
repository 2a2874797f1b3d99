#include "disk.h"

#include "suites.h"

#include <sqlite3.h>

enum { SECTOR = 512, MAX_REGIONS = 8 };

typedef struct {
    GByteArray *current; /* The bytes that a read returns. */
    GByteArray *synced;  /* The bytes that are certain to survive a power loss. */
} Content;

typedef struct {
    sqlite3_file base;
    Content *content;
    void *regions[MAX_REGIONS];
} File;

static struct {
    GHashTable *files;
    Fault fault;
    int countdown; /* Operations left until the fault; negative if none is scheduled. */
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

static int inject_fault(gboolean grows, int code)
{
    gboolean begins = disk.countdown >= 0 && disk.countdown-- == 0;
    disk.has_faulted |= begins;
    if (disk.fault == FAULT_FULL)
        return disk.has_faulted && grows ? SQLITE_FULL : SQLITE_OK;
    return (disk.fault == FAULT_POWER ? disk.has_faulted : begins) ? code : SQLITE_OK;
}

static int read_at(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    const GByteArray *current = ((File *)file)->content->current;
    sqlite3_int64 available = CLAMP(current->len - offset, 0, length);
    memset(bytes, 0, (size_t)length);
    if (available)
        memcpy(bytes, current->data + offset, (size_t)available);
    return available == length ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_at(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    GByteArray *current = ((File *)file)->content->current;
    int fault = inject_fault(offset + length > current->len, SQLITE_IOERR_WRITE);
    if (fault)
        return fault;
    resize(current, MAX(current->len, offset + length));
    memcpy(current->data + offset, bytes, (size_t)length);
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    int fault = inject_fault(FALSE, SQLITE_IOERR_TRUNCATE);
    if (!fault)
        resize(((File *)file)->content->current, size);
    return fault;
}

static int sync_file(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    Content *content = ((File *)file)->content;
    int fault = inject_fault(FALSE, SQLITE_IOERR_FSYNC);
    if (!fault)
        copy(content->synced, content->current);
    return fault;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = ((File *)file)->content->current->len;
    return SQLITE_OK;
}

static int map_region(sqlite3_file *file, int index, int size, int extends G_GNUC_UNUSED,
                      void volatile **region)
{
    void **slot = &((File *)file)->regions[index];
    *region = *slot = *slot ? *slot : arena_alloc(scratch, (size_t)size);
    return SQLITE_OK;
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"
static int no_op(sqlite3_file *file)
{
    return SQLITE_OK;
}
static int no_op_with_int(sqlite3_file *file, int what)
{
    return SQLITE_OK;
}
static int no_op_shm_lock(sqlite3_file *file, int offset, int count, int flags)
{
    return SQLITE_OK;
}
static int is_reserved(sqlite3_file *file, int *result)
{
    return *result = 0;
}
static int file_control(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}
static int sector_size(sqlite3_file *file)
{
    return SECTOR;
}
static int device_characteristics(sqlite3_file *file)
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
                                               no_op,
                                               read_at,
                                               write_at,
                                               truncate_file,
                                               sync_file,
                                               file_size,
                                               no_op_with_int,
                                               no_op_with_int,
                                               is_reserved,
                                               file_control,
                                               sector_size,
                                               device_characteristics,
                                               map_region,
                                               no_op_shm_lock,
                                               barrier,
                                               .xShmUnmap = no_op_with_int};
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
    int fault = inject_fault(FALSE, SQLITE_IOERR_DELETE);
    if (!fault)
        g_hash_table_remove(disk.files, name);
    return fault;
}

static int has_file(sqlite3_vfs *vfs, const char *name, int flags, int *result)
{
    const Content *content = g_hash_table_lookup(disk.files, name);
    *result = content && content->current->len;
    return SQLITE_OK;
}
// NOLINTEND(misc-unused-parameters)

static void free_content(void *data)
{
    Content *content = data;
    g_byte_array_unref(content->current);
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
    disk_clear_fault();
}

void disk_schedule_fault(Fault fault, int at)
{
    disk.fault = fault;
    disk.countdown = at;
    disk.has_faulted = FALSE;
}

gboolean disk_has_faulted(void)
{
    return disk.has_faulted;
}

void disk_clear_fault(void)
{
    disk_schedule_fault(FAULT_ONCE, -1);
}

void disk_lose_power(GRand *random)
{
    GHashTableIter each;
    Content *content;
    g_hash_table_iter_init(&each, disk.files);
    while (g_hash_table_iter_next(&each, NULL, (void **)&content)) {
        double share_kept = g_rand_int_range(random, 0, 3) / 2.0;
        const GByteArray *current = content->current;
        for (guint at = 0; at < current->len; at += SECTOR) {
            guint length = MIN(SECTOR, current->len - at);
            if (g_rand_double(random) >= share_kept)
                continue;
            resize(content->synced, MAX(content->synced->len, at + length));
            memcpy(content->synced->data + at, current->data + at, length);
        }
        copy(content->current, content->synced);
    }
    disk_clear_fault();
}
