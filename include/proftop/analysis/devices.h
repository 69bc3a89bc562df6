/* How busy a device was. A device named NO_ATOM stands for its worker's host threads. */
#pragma once

#include <proftop/analysis/completeness.h>

struct device_use {
    int64_t recorded_ns; /* time outside the captures is unknown, not idle */
    struct busy_time time;
    struct completeness completeness; /* what is lacking counts as not recorded */
};

struct device_use device_use_in(const struct run *run, struct device device, struct span window);
/* Adds to each of `count` equal columns of `view`. Each gets the completeness of the whole view. */
void device_use_by_column(const struct run *run, struct device device, struct span view, int count,
                          struct device_use *columns);
void device_use_add(struct device_use *sum, const struct device_use *more);

/* The next idle gap inside `window`, longest first. Start with an empty `previous`; an empty result
 * means that there are no more. */
struct span device_next_gap(const struct run *run, struct device device, struct span window,
                            struct span previous);
