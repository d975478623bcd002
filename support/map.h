/* support/map.h - a hash table from 64-bit keys to small numbers, for tables too hot for Jansson's. Local. */
#ifndef CC_SUPPORT_MAP_H
#define CC_SUPPORT_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Starts as {0}; ends with cc_map_free. */
typedef struct {
    struct cc_map_entry *entries;
    size_t count, capacity;
} cc_map;

/* The key's value, which is 0 for a new key; the caller must then make it something else. Valid until the
 * next call. */
uint32_t *cc_map_at(cc_map *map, uint64_t key) __attribute__((returns_nonnull));

/* The same, but only to look. */
uint32_t cc_map_get(const cc_map *map, uint64_t key);

void cc_map_free(cc_map *map);

#endif
