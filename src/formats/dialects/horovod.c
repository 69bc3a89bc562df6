/* Horovod's timeline: a process per tensor, each collective a negotiation and then a transfer. */
#include "../chrome/chrome.h"
#include "../names/known_names.h"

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
                      const struct event_value *values, struct meaning *meaning)
{
    struct op *op = &meaning->op;
    const char *name = atom_text(op->name);
    (void)self, (void)values;
    if (event->phase == 'X') {
        int64_t rank;
        op->side = SIDE_NONE;
        op->role = ROLE_MARKER;
        if (digits_to_integer(name, strlen(name), &rank) && rank >= 0 && rank <= INT32_MAX) {
            op->role = ROLE_ARRIVAL;
            op->arriving_rank = (int32_t)rank;
            op->label = op->row_label = atom_printf("rank %s is ready", name);
        }
        return;
    }
    op->traits |= TRAIT(REPEATS);
    op->category = atom_from("preparing");
    if (starts_with(name, "NEGOTIATE_") || starts_with(name, "WAIT_FOR") ||
        strcmp(name, "QUEUE") == 0) {
        op->role = ROLE_SYNC;
        op->category = atom_from("waiting");
    } else if (is_collective(name)) {
        op->role = ROLE_COMMUNICATION;
        op->collective.kind = collective_kind_in(name);
        op->category = atom_from("transfer");
    } else if (starts_with(name, "MEMCPY")) {
        op->role = ROLE_COPY;
    }
}

static void describe(const struct chrome_reader *self, struct track *track)
{
    atom tensor = chrome_process_name(self, track->thread);
    if (!track->thread)
        track->name = atom_from("cycles");
    else if (tensor)
        track->name = tensor;
}

const struct dialect horovod_dialect = {"horovod", recognises, adjust, interpret, describe};
