/* Who waits for whom. The rank that is late has the shortest collectives, since the others wait. */
#pragma once

#include <proftop/analysis/step_table.h>
#include <proftop/base/map.h>
#include <proftop/base/units.h>

/* A rank; or a device, where one process drives several. */
struct member {
    uint32_t worker; /* NO_INDEX for a rank known only by Horovod's ticks */
    int64_t rank;
    atom device, label;
    int64_t waiting_ns, transfer_ns; /* in matched collectives */
    int64_t delay_ns;                /* that it cost the others, on their mean */
    uint64_t times_last;
    bool has_offset;
    int64_t offset_ns;    /* how far its clock is ahead of the first member's */
    struct span evidence; /* its worst delay */
    VECTOR(int64_t) delay_by_column;
};

struct rank_report {
    VECTOR(struct member) members; /* worst first */
    VECTOR(int64_t) columns;       /* step numbers; -1 for collectives outside any step */
    int64_t world_size;            /* 0 when unknown */
    uint64_t matched, doubtful;
    bool by_ticks;
    double bytes, bytes_ns; /* of the collectives that give a size, and their transfer time */
    const struct member *straggler; /* NULL unless the evidence is clear */
    int64_t cost_ns;                /* per step; by ticks, per negotiation */
    atom verdict;
};

/* Every worker takes part, whichever the scope shows. */
struct rank_report rank_report_of(const struct run *run, struct span window);
void rank_report_free(struct rank_report *report);
/* How many matched, and their bytes and bandwidth where the trace has sizes. */
struct phrase describe_collectives(const struct rank_report *report);
/* Moves each worker by its estimated offset. */
void align_clocks(struct run *run);
