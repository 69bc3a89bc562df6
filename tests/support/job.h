/* A made-up PyTorch job whose steps have the parts that a test asks for. */
#pragma once

#include "testing.h"

/* Times are in microseconds. A step runs its parts one after another, in this order. */
struct job {
    int input, untraced, host_op, compute, sync, copy, collective;
    int steps;                /* 6 when zero */
    int first_step;           /* 10 when zero */
    int odd_step, odd_extra;  /* that step's kernel runs longer */
    int odd_compile;          /* and it starts by compiling for so long */
    int rank, world_size;     /* no rank is named without a world size */
    int clock;                /* added to every timestamp */
    int second_gpu;           /* compute on another device */
    bool hides_input;         /* a kernel runs while the step waits for input */
    const char *kernel;       /* "gemm" when NULL */
    const char *marker;       /* one name for all steps, in place of ProfilerStep#N */
    const char *device_model; /* optional */
};

void write_job(const char *path, struct job job);
/* The row of `proftop report` with that id, or NULL. */
const cJSON *finding_in(const char *arguments, const char *id);
/* All ids, costliest first, with spaces between. */
const char *findings_in(const char *arguments);
