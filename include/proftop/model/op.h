/* What slices have in common. Readers fill these in, so nothing later matches a producer's names.
 */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/span.h>

/* In the order that tables list them. SIDE_NONE is drawn, but is no row and is never busy. */
enum side { SIDE_DEVICE, SIDE_HOST, SIDE_PYTHON, SIDE_NONE };

enum role {
    ROLE_OPERATOR,
    ROLE_COMPUTE,
    ROLE_COMMUNICATION,
    ROLE_COPY,
    ROLE_LAUNCH,
    ROLE_SYNC,
    ROLE_INPUT,
    ROLE_STEP,
    ROLE_ANNOTATION,
    ROLE_PYTHON,
    ROLE_CONTROL, /* a loop or call on a device, around other work */
    ROLE_MARKER,
    ROLE_ARRIVAL, /* the moment that a rank joined the collective around it */
};

enum phase { NO_PHASE, PHASE_BACKWARD, PHASE_OPTIMIZER };

struct op {
    atom name;
    atom row_name;         /* shared by ops that tables add up, such as all steps */
    atom label, row_label; /* the same two, shortened for screens */
    atom category, shape;
    enum side side;
    enum role role;
    bool merges_with_parent;  /* when it is the only child, and has the parent's name */
    bool owns_all_launches;   /* of its process, and not only of its thread */
    bool stalls_every_thread; /* for ROLE_INPUT: the step waits, whichever thread it is on */
    bool repeats;         /* one event is written on several tracks, so its union is what counts */
    bool starts_a_kernel; /* so one is lost if none is linked to it */
    bool is_warm_up;      /* compiling or autotuning */
    uint8_t phase;
    int64_t number;              /* the step of ROLE_STEP, or the rank of ROLE_ARRIVAL */
    atom mode;                   /* of a step; NO_ATOM for training */
    atom group;                  /* of a collective: its communicator */
    float flops, bytes_accessed; /* of one execution; 0 when unknown */
};

struct op_sums {
    int64_t count;
    int64_t total_ns, children_ns; /* inside the window */
    int64_t whole_ns, min_ns, max_ns, device_ns;
};

static inline void op_sums_add(struct op_sums *sums, const struct op_sums *more)
{
    if (more->count) {
        sums->min_ns = sums->count ? MIN(sums->min_ns, more->min_ns) : more->min_ns;
        sums->max_ns = MAX(sums->max_ns, more->max_ns);
    }
    sums->count += more->count;
    sums->total_ns = add_durations(sums->total_ns, more->total_ns);
    sums->children_ns = add_durations(sums->children_ns, more->children_ns);
    sums->whole_ns = add_durations(sums->whole_ns, more->whole_ns);
    sums->device_ns = add_durations(sums->device_ns, more->device_ns);
}

const char *side_name(enum side side);
const char *role_name(enum role role);
