#include "core/base/hash.h"

#include <nettle/base16.h>

void hasher_init(struct hasher *hasher)
{
    sha256_init(&hasher->context);
}

static void add_bytes(struct hasher *hasher, struct str bytes)
{
    if (bytes.len)
        sha256_update(&hasher->context, bytes.len, (const uint8_t *)bytes.data);
}

void hasher_add(struct hasher *hasher, struct str field)
{
    uint64_t len = field.data ? field.len : UINT64_MAX;
    add_bytes(hasher, (struct str){(const char *)&len, sizeof len});
    add_bytes(hasher, field);
}

struct hash hasher_finish(struct hasher *hasher)
{
    struct hash hash;
    sha256_digest(&hasher->context, sizeof hash.bytes, hash.bytes);
    return hash;
}

struct hash hash_of(struct str bytes)
{
    struct hasher hasher;
    hasher_init(&hasher);
    add_bytes(&hasher, bytes);
    return hasher_finish(&hasher);
}

struct hash_hex hash_hex(struct hash hash)
{
    struct hash_hex hex = {{0}};
    base16_encode_update(hex.text, sizeof hash.bytes, hash.bytes);
    return hex;
}
