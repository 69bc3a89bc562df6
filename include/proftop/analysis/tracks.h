/* Tracks and counters across the segments that they run through. */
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
/* NULL if that part lacks it. */
const struct track *part_track(const struct part *part, const struct run_track *wanted);

struct run_counter {
    uint32_t worker;
    int64_t process;
    atom name;
    bool in_bytes;
    double lowest, highest;
};

typedef VECTOR(struct run_counter) run_counter_list;

run_counter_list run_counters(const struct run *run, struct scope scope);
/* The peak in each of `count` equal columns of `view`; NaN where it is unknown. */
void counter_by_column(const struct run *run, const struct run_counter *wanted, struct span view,
                       int count, double *columns);
