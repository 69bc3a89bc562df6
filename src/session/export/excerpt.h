/* Which slices of a tile an export holds. A step lasts until the work that it launched is done, so
 * that work goes along even if it runs after the window. So does the queued work that explains a
 * gap at the window's end. Times are the tile's own. */
#pragma once

#include <proftop/model/run.h>

struct excerpt {
    const struct tile *tile; /* it must have its detail */
    struct span window;
    int64_t work_end; /* until which such work is taken; at least the window's end */
};

struct excerpt excerpt_of(const struct tile *tile, struct span window);
bool excerpt_has(const struct excerpt *excerpt, uint32_t slice);
/* The most that any of its device work trails its launch. */
int64_t excerpt_lag_ns(const struct excerpt *excerpt);
/* A slice of no length is in the window if it starts there. */
bool slice_is_in(const struct detail *detail, uint32_t slice, struct span window);
