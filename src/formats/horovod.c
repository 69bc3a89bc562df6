/* Horovod's timeline: a process per tensor, each collective a negotiation and then a transfer. */
#include "chrome.h"

#include <proftop/base/decimal.h>
#include <proftop/base/text.h>

#include <string.h>

static bool is_collective(const char *name)
{
    static const char *const operations[] = {"ALLREDUCE", "ALLGATHER",     "BROADCAST", "BCAST",
                                             "ALLTOALL",  "REDUCESCATTER", "ADASUM"};
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strstr(name, operations[i]))
            return true;
    return false;
}

static bool recognises(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values)
{
    const char *name = atom_text(event->name);
    (void)self, (void)values;
    return !event->category && ((event->phase == 'B' && is_collective(name)) ||
                                (event->phase == 'i' && strcmp(name, "CYCLE_START") == 0));
}

/* The only X events are ticks, to which SageMaker gives a duration of days. */
static void adjust(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values)
{
    (void)self, (void)values;
    event->thread = event->process;
    event->process = 0;
    if (event->phase == 'X' || (event->phase == 'i' && event->thread)) {
        event->phase = 'X';
        event->duration = 0;
        event->flags |= EVENT_HAS_DURATION;
    }
}

static void interpret(struct chrome_reader *self, const struct trace_event *event,
                      struct meaning *meaning)
{
    struct op *op = &meaning->op;
    const char *name = atom_text(op->name);
    (void)self;
    if (event->phase == 'X') {
        op->side = SIDE_NONE;
        op->role = digits_to_integer(name, strlen(name), &op->number) ? ROLE_ARRIVAL : ROLE_MARKER;
        op->label = op->row_label =
            op->role == ROLE_ARRIVAL ? atom_printf("rank %s is ready", name) : op->name;
        return;
    }
    op->repeats = true;
    op->role = starts_with(name, "NEGOTIATE_") || starts_with(name, "WAIT_FOR") ||
                       strcmp(name, "QUEUE") == 0
                   ? ROLE_SYNC
               : is_collective(name)         ? ROLE_COMMUNICATION
               : starts_with(name, "MEMCPY") ? ROLE_COPY
                                             : ROLE_OPERATOR;
    op->category = atom_from(op->role == ROLE_SYNC            ? "waiting"
                             : op->role == ROLE_COMMUNICATION ? "transfer"
                                                              : "preparing");
}

static void describe(const struct chrome_reader *self, struct track *track)
{
    atom tensor = chrome_process_name(self, track->thread);
    track->name = track->thread ? (tensor ? tensor : track->name) : atom_from("cycles");
}

const struct dialect horovod_dialect = {"horovod", recognises, adjust, interpret, describe};
