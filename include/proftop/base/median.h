#pragma once

#include <stddef.h>
#include <stdint.h>

/* Both reorder `values`, of which there must be some. */
int64_t median_of(int64_t *values, size_t count);
/* The value at that place in sorted order. */
int64_t select_nth(int64_t *values, size_t count, size_t place);
