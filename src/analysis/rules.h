/* A rule looks at the evidence, and fills in a finding if it holds. */
#pragma once

#include <proftop/analysis/findings.h>

struct evidence {
    const struct run *run;
    const metric_list *metrics;
    struct scope scope;
    struct span sampled;
    const struct diagnosis *diagnosis; /* with the findings of the rules before */
};

typedef bool rule_function(const struct evidence *evidence, struct finding *finding);

/* step_rules.c */
rule_function find_input_bound, find_straggler, find_exposed_communication, find_copy_bound,
    find_launch_bound, find_sync_stall, find_low_utilization, find_load_imbalance,
    find_step_outlier, find_warm_up;

/* sample_rules.c */
rule_function find_cpu_bottleneck, find_io_bottleneck, find_low_sampled_use, find_sampled_imbalance,
    find_memory_growth, find_memory_pressure, find_small_batch, find_slow_start;

static inline double share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* What the findings so far account for. */
double explained_share(const struct evidence *evidence);
