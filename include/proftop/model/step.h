/* Where a step's time went, and the collectives that tie ranks together. Worked out when sealing.
 */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/span.h>
#include <proftop/base/vector.h>

/* With devices, the first two, communication, copy and the four idle causes. Without, the rest. */
enum step_part {
    PART_COMPUTE,
    PART_COMMUNICATION, /* that no compute hides */
    PART_COPY,          /* the same */
    IDLE_FOR_INPUT,
    IDLE_AFTER_SYNC,
    IDLE_FOR_LAUNCH,
    IDLE_UNTRACED,
    HOST_INPUT,
    HOST_FORWARD,
    HOST_BACKWARD,
    HOST_OPTIMIZER,
    HOST_UNTRACED,
    STEP_PARTS,
};

struct step {
    int64_t number;
    atom mode;        /* NO_ATOM for training */
    struct span span; /* of its marker */
    bool partial;     /* it outlasts the recording */
    /* A host can run far ahead of its device. This goes on until the work that the step launched is
     * done, and starts where the previous step's ended. The parts add up to it. */
    struct span paced;
    int64_t parts[STEP_PARTS];
    int64_t input_ns, starved_ns, device_ns, warm_up_ns;
};

typedef VECTOR(struct step) step_list;

struct collective {
    struct span span;
    atom name, group, device;
    int64_t step, bytes; /* -1 outside any step; 0 when unknown */
};

/* The last rank to join one of Horovod's negotiations. */
struct late_arrival {
    struct span wait; /* from the first rank to it */
    int64_t rank;
};

const char *step_part_name(enum step_part part);

static inline bool step_part_is_idle(enum step_part part)
{
    return part >= IDLE_FOR_INPUT && part <= IDLE_UNTRACED;
}
