/* Hashes, and the text forms of bytes. */
#pragma once

#include "util/json.h"
#include "util/text.h"

#include <stdint.h>

/* SHA-256: for whatever someone else may need to work out. */
typedef struct {
    uint8_t bytes[32];
} Digest;

Digest digest_of(const void *bytes, size_t length);
Digest digest_of_both(Span first, Span second);
bool digest_equal(const Digest *a, const Digest *b); /* In constant time. */

/* Takes the same time wherever two texts differ. */
bool secrets_equal(const char *a, const char *b);

/* "sha256:" and lower-case hex. */
typedef struct {
    char text[sizeof "sha256:" + 2 * sizeof(Digest)];
} DigestText;

DigestText digest_text(const Digest *digest);
bool digest_parse(const char *text, Digest *digest);

/* The action hash: the digest of its canonical form. */
DigestText digest_of_action(const Json *action);

/* Stands for some texts in an index, which then holds none of them. All zeros means no key. */
typedef struct {
    uint8_t bytes[16];
} IndexKey;

IndexKey index_key_of(Names parts);
IndexKey index_key_keyed(const uint8_t *secret, size_t length, Names parts);
bool index_key_is_set(const IndexKey *key);

/* Base64 for URLs, without padding. Caller frees. */
char *base64url_encode(const void *bytes, size_t length);

/* NULL unless `text` is exactly what base64url_encode() writes. A NUL follows the bytes. */
GString *base64url_decode(const char *text);

/* For a few bytes that are needed often: it does not ask the kernel each time. */
void random_fill(void *bytes, size_t length);

/* `prefix` and 192 random bits. Caller frees. */
char *random_text(const char *prefix);
