/* SHA-256, which names texts, runs and cached builds. */
#ifndef CORE_BASE_HASH_H
#define CORE_BASE_HASH_H

#include <nettle/sha2.h>
#include <stdint.h>

#include "core/base/str.h"

struct hash {
    uint8_t bytes[SHA256_DIGEST_SIZE];
};

struct hash_hex {
    char text[2 * SHA256_DIGEST_SIZE + 1];
};

struct hash hash_of(struct str bytes);
struct hash_hex hash_hex(struct hash hash);

/* Hashes a list of fields, so that ("ab", "c") and ("a", "bc") differ. */
struct hasher {
    struct sha256_ctx context;
};

void hasher_init(struct hasher *hasher);
void hasher_add(struct hasher *hasher, struct str field);
struct hash hasher_finish(struct hasher *hasher);

/* Borrowed. Absent for NULL. */
static inline struct str hash_bytes(const struct hash *hash)
{
    return hash ? (struct str){(const char *)hash->bytes, sizeof hash->bytes} : (struct str){0};
}

#endif
