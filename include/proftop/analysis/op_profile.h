/* Closer looks that go through a window's slices one by one. */
#pragma once

#include <proftop/analysis/search.h>

enum { HISTOGRAM_BINS = 32 };

struct op_share {
    atom label;
    int64_t ns;
};

struct op_spread {
    uint64_t count, bins[HISTOGRAM_BINS]; /* equal on a log scale, from min to max */
    int64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
    /* For device work, the ops that launched it; for a host op, the work that it launched itself.
     * Largest first. */
    VECTOR(struct op_share) linked;
    struct completeness completeness; /* unless it is complete, the percentiles are unknown */
};

/* The caller frees `linked`. */
struct op_spread op_spread_of(const struct run *run, struct scope scope,
                              const struct op_choice *choice);

struct flame_node {
    atom label;
    enum role role;
    uint32_t parent, depth;
    int64_t start_ns, total_ns; /* children lie side by side in their parent, largest first */
    uint64_t count;
};

struct flame_graph {
    VECTOR(struct flame_node) nodes; /* node 0 is the root, and parents come before children */
    struct completeness completeness;
};

/* The caller frees `nodes`. */
struct flame_graph flame_graph_of(const struct run *run, struct scope scope, enum side side);
