#include "db/sealing.h"

#include "db/driver.h"

#include <sodium.h>
#include <string.h>

/* The number names the key and the cipher. The nonce and the ciphertext follow, in base64. */
#define PREFIX "sealed:1:"

enum { OVERHEAD = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES };

void sealing_set_key(Db *db, const Seed *key)
{
    if (!db->sealing_key)
        db->sealing_key = g_new(Seed, 1);
    *db->sealing_key = *key;
}

static bool has_key(Db *db)
{
    if (!db->sealing_key)
        db_note_failure(db, "it holds sealed values, and data_dir does not have their master.key");
    return db->sealing_key;
}

const char *sealing_write(Db *db, Arena *arena, const char *text, bool is_secret)
{
    if (!text || !is_secret)
        return text;
    if (!has_key(db))
        return "";
    size_t length = strlen(text);
    g_autofree uint8_t *box = g_malloc(length + OVERHEAD);
    random_fill(box, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(box + crypto_secretbox_NONCEBYTES, (const uint8_t *)text, length, box,
                          db->sealing_key->bytes);
    g_autofree char *encoded = g_base64_encode(box, length + OVERHEAD);
    return arena_take(arena, g_strconcat(PREFIX, encoded, NULL));
}

const char *sealing_read(DbRows *row, int column, Arena *arena)
{
    const char *stored = rows_text(row, column);
    if (!stored || strncmp(stored, PREFIX, strlen(PREFIX)) != 0)
        return stored;
    gsize size;
    g_autofree uint8_t *box = g_base64_decode(stored + strlen(PREFIX), &size);
    if (size < OVERHEAD || !has_key(row->db))
        return "";
    char *text = arena_alloc(arena, size - OVERHEAD + 1);
    bool is_intact = crypto_secretbox_open_easy((uint8_t *)text, box + crypto_secretbox_NONCEBYTES,
                                                size - crypto_secretbox_NONCEBYTES, box,
                                                row->db->sealing_key->bytes) == 0;
    return is_intact ? text : "";
}
