/* A hash map from three integers to an index. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

struct map_key {
    uint64_t a, b, c;
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* Returns NO_INDEX when the key is absent. */
uint32_t map_get(const struct map *map, struct map_key key);
void map_put(struct map *map, struct map_key key, uint32_t index);
/* Returns the key's index, first storing `fresh` when the key is absent. */
uint32_t map_get_or_put(struct map *map, struct map_key key, size_t fresh);
void map_free(struct map *map);
