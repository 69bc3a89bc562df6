/* A stable merge sort that starts from the runs already in order, as trace events mostly are. */
#pragma once

#include <proftop/base/vector.h>

#include <stdbool.h>
#include <string.h>

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

/* A binary search: the first `index` below `count` at which `condition` holds, or else `count`.
 * It must hold from there on. */
#define FIRST_INDEX_WHERE(index, count, condition)                      \
    __extension__({                                                     \
        size_t search_low = 0, search_high = (count);                   \
        while (search_low < search_high) {                              \
            size_t index = search_low + (search_high - search_low) / 2; \
            if (condition)                                              \
                search_high = index;                                    \
            else                                                        \
                search_low = index + 1;                                 \
        }                                                               \
        search_low;                                                     \
    })

/* Defines `name(type *items, size_t count, const void *context)`, given
 * `bool before(const type *a, const type *b, const void *context)`. */
#define DEFINE_SORT(name, type, before)                                                        \
    static void name##_merge(type *items, size_t middle, size_t count, type *spare,            \
                             const void *context)                                              \
    {                                                                                          \
        size_t out = 0;                                                                        \
        for (size_t high = middle; out < high;) {                                              \
            size_t probe = out + (high - out) / 2;                                             \
            if (before(&items[middle], &items[probe], context))                                \
                high = probe;                                                                  \
            else                                                                               \
                out = probe + 1;                                                               \
        }                                                                                      \
        size_t left = 0, left_count = middle - out, right = middle;                            \
        memcpy(spare, items + out, left_count * sizeof *items);                                \
        while (left < left_count && right < count)                                             \
            items[out++] =                                                                     \
                before(&items[right], &spare[left], context) ? items[right++] : spare[left++]; \
        memcpy(items + out, spare + left, (left_count - left) * sizeof *items);                \
    }                                                                                          \
    static void name(type *items, size_t count, const void *context)                           \
    {                                                                                          \
        size_t starts[66], depth = 0;                                                          \
        type *spare = NULL;                                                                    \
        for (size_t end = 0; end < count;) {                                                   \
            starts[depth++] = end++;                                                           \
            while (end < count && !before(&items[end], &items[end - 1], context))              \
                end++;                                                                         \
            for (; depth > 1; depth--) {                                                       \
                size_t first = starts[depth - 2], middle = starts[depth - 1];                  \
                if (end < count && middle - first > 2 * (end - middle))                        \
                    break;                                                                     \
                if (!spare)                                                                    \
                    spare = allocate(count, sizeof *items);                                    \
                name##_merge(items + first, middle - first, end - first, spare, context);      \
            }                                                                                  \
        }                                                                                      \
        free(spare);                                                                           \
    }
