#pragma once

#include <proftop/model/run.h>

/* One step of one capture, from the first worker's start to the last one's end. */
struct run_step {
    int64_t number;
    struct span span;
    bool partial;
    atom mode; /* NO_ATOM for training */
};

typedef VECTOR(struct run_step) run_step_list;

/* By time. `workers` is NULL for all. */
run_step_list run_steps(const struct run *run, const bool *workers);
