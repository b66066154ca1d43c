/* The disk cache of compiled kernels. It is only ever a shortcut: whatever goes wrong is a miss. */
#ifndef CUDAOPS_CACHE_H
#define CUDAOPS_CACHE_H

#include <stddef.h>
#include <stdint.h>

struct bytes {
    char *data;
    size_t size;
};

/* On success out->data is to be freed. */
bool cache_load(const char *key, struct bytes *out);
void cache_store(const char *key, struct bytes value);

/* FNV-1a, continued from `hash`. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);

#endif
