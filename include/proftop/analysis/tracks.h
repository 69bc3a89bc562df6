/* Tracks across the segments that they run through. */
#pragma once

#include <proftop/model/run.h>

/* Its `lane_count` is the most of any segment, and `first_lane` means nothing. */
struct run_track {
    uint32_t worker;
    struct track track;
};

typedef VECTOR(struct run_track) run_track_list;

/* By worker; then devices before the host, each in the producer's order. */
run_track_list run_tracks(const struct run *run, struct scope scope);
/* NULL if that tile lacks it. */
const struct track *tile_track(const struct tile *tile, const struct run_track *wanted);
