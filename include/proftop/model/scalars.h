/* Values that a job logs by step, such as its loss. */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/vector.h>

#define NO_RESTART INT64_MAX

struct scalar_point {
    int64_t time, step;
    double value;
};

struct scalar_log {
    atom tag;
    VECTOR(struct scalar_point) points; /* as written */
    int64_t highest_step;               /* once sealed */
};

typedef VECTOR(struct scalar_log) scalar_log_list;

void scalar_logs_free(scalar_log_list *logs);
/* What a job logged from `step` on is stale once it restarts there. */
void scalar_log_drop_from(struct scalar_log *log, int64_t step);
