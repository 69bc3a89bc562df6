/* Why a segment's devices idled, and what the end of any span of it had to wait for. Sealing works
 * this out for each step. These are for other spans, and take time in proportion to the segment. */
#pragma once

#include <proftop/model/segment.h>

/* Times `span` as if it were a step, and adds its culprits and path to `ledger`. */
struct step time_as_step(const struct segment *segment, const struct detail *detail,
                         struct span span, struct ledger *ledger);

/* A stretch of the critical path on one stream or thread. */
struct path_stage {
    struct span span;
    uint32_t slice; /* with the most time in it; NO_INDEX where nothing was recorded */
    bool on_device;
};

typedef VECTOR(struct path_stage) path_stage_list;

/* In the order of time. The caller frees the list. */
path_stage_list critical_path_stages(const struct segment *segment, const struct detail *detail,
                                     struct span span);
