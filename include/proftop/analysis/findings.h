/* Why a job is slow. docs/findings.md gives each rule's thresholds. */
#pragma once

#include <proftop/analysis/metrics.h>
#include <proftop/analysis/stragglers.h>

struct finding {
    const char *id, *title;
    atom message, advice;
    double share;      /* of the time that is lost to it; 0 for a memory finding */
    int64_t cost_ns;   /* that share of a step, or of the window without steps */
    double cost_bytes; /* for a memory finding */
    uint32_t worker;   /* NO_INDEX for none in particular */
    int64_t rank;
    struct span evidence;
    bool is_in_samples; /* and not in the timeline */
};

struct diagnosis {
    struct step_table steps;
    struct step_summary summary;
    struct rank_report ranks;
    struct span training; /* from the first step or scalar to the last; empty when unknown */
    atom verdict;         /* the host or the device */
    VECTOR(struct finding) findings; /* costliest first */
};

/* Samples are judged over `sampled`, which may be wider than the scope's window. */
struct diagnosis diagnose(const struct run *run, const metric_list *metrics, struct scope scope,
                          struct span sampled);
void diagnosis_free(struct diagnosis *diagnosis);
/* "median 176 ms, from 164 ms to 178 ms, over 6 steps" */
struct phrase describe_steps(const struct step_summary *summary);
/* The shares of start-up, training and shut-down; empty when the run does not show them. */
struct phrase describe_phases(const struct run *run, const struct diagnosis *diagnosis);
