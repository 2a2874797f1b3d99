#include "store/data_dir.h"

#include "base/problem.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE_FILE "okayd.db"
#define SECRET_FILE "master.key"
#define LOCK_FILE "lock"

typedef struct {
    uint8_t bytes[32];
} Secret;

static bool take_lock(DataDir *dir, const char *path, GError **error)
{
    g_autofree char *file = g_build_filename(path, LOCK_FILE, NULL);
    if (g_mkdir_with_parents(path, 0700) == 0)
        dir->lock = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (dir->lock < 0)
        return fail(error, PROBLEM_SETUP, "Cannot use data_dir %s: %s.", path, g_strerror(errno));
    return flock(dir->lock, LOCK_EX | LOCK_NB) == 0 ||
           fail(error, PROBLEM_SETUP, "Another okayd is already serving from %s.", path);
}

static bool make_secret(const char *file, GError **error)
{
    Secret secret;
    char text[2 * sizeof secret + 1];
    randombytes_buf(&secret, sizeof secret);
    sodium_bin2hex(text, sizeof text, secret.bytes, sizeof secret);
    g_autoptr(GError) unwritten = NULL;
    return g_file_set_contents_full(file, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, &unwritten) ||
           fail(error, PROBLEM_SETUP, "%s.", unwritten->message);
}

static bool read_secret(const char *file, Secret *secret, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) unread = NULL;
    size_t length = 0;
    if (!g_file_get_contents(file, &text, NULL, &unread))
        return fail(error, PROBLEM_SETUP,
                    "%s. The database needs the master secret that it was made with.",
                    unread->message);
    sodium_hex2bin(secret->bytes, sizeof *secret, text, strlen(text), " \r\n", &length, NULL);
    return length == sizeof *secret ||
           fail(error, PROBLEM_SETUP, "%s is not a master secret.", file);
}

typedef uint8_t KeyUse[crypto_generichash_blake2b_PERSONALBYTES];

static Seed derive(const Secret *master, const Secret *salt, const KeyUse use)
{
    Seed seed;
    crypto_generichash_blake2b_salt_personal(seed.bytes, sizeof seed, salt->bytes, sizeof *salt,
                                             master->bytes, sizeof *master, NULL, use);
    return seed;
}

static PublicKey add_key(Keyring *keyring, const Secret *master, const Secret *salt)
{
    Seed seed = derive(master, salt, (KeyUse){"okayd token key"});
    PublicKey key = keyring_add(keyring, &seed);
    sodium_memzero(&seed, sizeof seed);
    return key;
}

static void set_mac_key(Keyring *keyring, const Secret *master)
{
    Seed key = derive(master, &(Secret){{0}}, (KeyUse){"okayd mac key"});
    keyring_set_mac_key(keyring, &key);
    sodium_memzero(&key, sizeof key);
}

/* Whether every stored key comes from this master secret. */
static bool add_stored_keys(DataDir *dir, const Secret *master)
{
    bool all_match = true;
    g_autoptr(DbRows) rows =
        db_query_with(dir->db, "SELECT salt, public_key FROM signing_keys ORDER BY id", NULL);
    while (rows_next(rows)) {
        Secret salt;
        PublicKey stored;
        rows_bytes(rows, 0, &salt, sizeof salt);
        rows_bytes(rows, 1, &stored, sizeof stored);
        all_match &=
            memcmp(add_key(dir->keyring, master, &salt).bytes, stored.bytes, sizeof stored) == 0;
    }
    return all_match;
}

static void add_first_key(DataDir *dir, const Secret *master)
{
    Secret salt;
    randombytes_buf(&salt, sizeof salt);
    PublicKey key = add_key(dir->keyring, master, &salt);
    db_run(dir->db, "INSERT INTO signing_keys (salt, public_key) VALUES (?1, ?2)",
           db_bytes(&salt, sizeof salt), db_bytes(&key, sizeof key));
}

static bool load_keys(DataDir *dir, const char *path, GError **error)
{
    g_autofree char *file = g_build_filename(path, SECRET_FILE, NULL);
    db_begin(dir->db);
    bool is_new = !db_number_with(dir->db, "SELECT count(*) FROM signing_keys", NULL);
    if (!db_end(dir->db, error))
        return false;
    Secret master;
    if ((is_new && !g_file_test(file, G_FILE_TEST_EXISTS) && !make_secret(file, error)) ||
        !read_secret(file, &master, error))
        return false;

    db_begin(dir->db);
    bool matches = add_stored_keys(dir, &master);
    if (is_new)
        add_first_key(dir, &master);
    set_mac_key(dir->keyring, &master);
    sodium_memzero(&master, sizeof master);
    return db_end(dir->db, error) &&
           (matches || fail(error, PROBLEM_SETUP,
                            "%s is not the master secret that this database was made with.", file));
}

DataDir *data_dir_open(const char *path, GError **error)
{
    g_autoptr(DataDir) dir = g_new(DataDir, 1);
    *dir = (DataDir){.lock = -1, .keyring = keyring_new()};
    umask(077); /* SQLite makes its own files. */
    if (!take_lock(dir, path, error))
        return NULL;
    g_autofree char *file = g_build_filename(path, DATABASE_FILE, NULL);
    dir->db = db_open(file, DB_WRITE, error);
    if (!dir->db || !schema_migrate(dir->db, error) || !load_keys(dir, path, error))
        return NULL;
    return g_steal_pointer(&dir);
}

void data_dir_close(DataDir *dir)
{
    g_clear_pointer(&dir->db, db_close);
    keyring_free(dir->keyring);
    if (dir->lock >= 0)
        close(dir->lock);
    g_free(dir);
}

Db *data_dir_read(const char *path, GError **error)
{
    g_autofree char *file = g_build_filename(path, DATABASE_FILE, NULL);
    g_autoptr(Db) db = db_open(file, DB_READ, error);
    return db && schema_check(db, error) ? g_steal_pointer(&db) : NULL;
}

Keyring *data_dir_link_keys(const char *path, GError **error)
{
    g_autofree char *file = g_build_filename(path, SECRET_FILE, NULL);
    g_autofree char *database = g_build_filename(path, DATABASE_FILE, NULL);
    if (!g_file_test(file, G_FILE_TEST_EXISTS) && !g_file_test(database, G_FILE_TEST_EXISTS)) {
        g_autoptr(DataDir) made = data_dir_open(path, error);
        if (!made)
            return NULL;
    }
    Secret master;
    if (!read_secret(file, &master, error))
        return NULL;
    Keyring *keyring = keyring_new();
    set_mac_key(keyring, &master);
    sodium_memzero(&master, sizeof master);
    return keyring;
}
