/* Gives each slice of a track the first lane, at or below the one it wants, that is free. */
#pragma once

#include <proftop/base/span.h>

struct lane_picker {
    size_t capacity;
    /* A tree of minimums over the lanes' ends. Only leaves are kept until two slices collide. */
    int64_t *ends;
    bool has_collided;
};

/* Slices must come in order of their starts. */
uint32_t lane_picker_place(struct lane_picker *picker, uint32_t wanted, struct span span);
void lane_picker_free(struct lane_picker *picker);
