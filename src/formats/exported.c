/* What `proftop export` writes. A slice's last category, "opN", names the Nth proftop_op event. */
#include "chrome.h"

#include <math.h>
#include <string.h>

static unsigned choice_named(const struct trace_event *event, const struct event_value *values,
                             const char *key, unsigned last)
{
    return (unsigned)fmin(fmax(value_named(event, values, key), 0), last);
}

static float amount_named(const struct trace_event *event, const struct event_value *values,
                          const char *key)
{
    return (float)fmin(fmax(value_named(event, values, key), 0), 1e30);
}

static void take_metadata(struct chrome_reader *self, const struct trace_event *event,
                          const struct event_value *values)
{
    if (strcmp(atom_text(event->name), "proftop_export") == 0 &&
        value_named(event, values, "workers") > 1)
        warn(&self->reader.warnings, NO_OFFSET,
             "an export of several ranks is read as one, so its steps and findings mix them");
    if (strcmp(atom_text(event->name), "proftop_metric") == 0)
        self->declared_counter = (struct counter){
            .unit = text_named(event, values, "unit"),
            .host = text_named(event, values, "host"),
            .interval_ns = (int64_t)fmin(fmax(value_named(event, values, "interval_ns"), 0), 1e15),
            .limit = fmax(value_named(event, values, "limit"), 0)};
    if (strcmp(atom_text(event->name), "proftop_op") != 0)
        return;
    struct meaning meaning = {
        {NO_ATOM, text_named(event, values, "row_name"), text_named(event, values, "label"),
         text_named(event, values, "row_label"), text_named(event, values, "category"),
         text_named(event, values, "shape"), choice_named(event, values, "side", SIDE_NONE),
         choice_named(event, values, "role", ROLE_ARRIVAL),
         choice_named(event, values, "merges", 1),
         .stalls_every_thread = choice_named(event, values, "any_thread", 1),
         .repeats = choice_named(event, values, "repeats", 1),
         .is_warm_up = choice_named(event, values, "warm_up", 1),
         .phase = (uint8_t)choice_named(event, values, "phase", PHASE_OPTIMIZER),
         .number = (int64_t)fmin(fmax(value_named(event, values, "number"), -1e18), 1e18),
         .mode = text_named(event, values, "mode"), .group = text_named(event, values, "group"),
         .flops = amount_named(event, values, "flops"),
         .bytes_accessed = amount_named(event, values, "bytes_accessed")},
        choice_named(event, values, "track", TRACK_ASYNC)};
    meaning.device_family =
        choice_named(event, values, "on_device", 1) || meaning.track_kind == TRACK_STREAM
            ? atom_from("device")
            : NO_ATOM;
    vector_push(&self->declared, meaning);
}

static bool recognises(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values)
{
    (void)self, (void)values;
    return event->phase == 'M' && strcmp(atom_text(event->name), "proftop_export") == 0;
}

/* The args that were kept are the producer's, and ids in them repeat across ranks. */
static void adjust(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values)
{
    (void)self, (void)values;
    event->flags &= (uint16_t) ~(EVENT_HAS_CORRELATION | EVENT_HAS_NOTED_ARGS);
    event->detail = event->phase == 'X' ? NO_ATOM : event->detail;
}

static void interpret(struct chrome_reader *self, const struct trace_event *event,
                      struct meaning *meaning)
{
    const char *category = atom_text(event->category),
               *last = strrchr(category, ',') ? strrchr(category, ',') + 1 : category;
    size_t number = strncmp(last, "op", 2) == 0 ? strtoul(last + 2, NULL, 10) : SIZE_MAX;
    atom name = meaning->op.name;
    if (number < self->declared.count)
        *meaning = self->declared.items[number];
    meaning->op.name = name;
}

static void describe(const struct chrome_reader *self, struct track *track)
{
    (void)self;
    track->device = track->device ? track->process_name : NO_ATOM;
    track->overlaps_freely = true;
}

static void describe_counter(const struct chrome_reader *self, struct counter *counter)
{
    struct counter described = self->declared_counter;
    described.name = counter->name;
    described.process = described.host ? 0 : counter->process;
    described.periodic = described.interval_ns > 0;
    *counter = described;
}

const struct dialect export_dialect = {"proftop-export",
                                       recognises,
                                       adjust,
                                       interpret,
                                       describe,
                                       .describe_counter = describe_counter,
                                       .take_metadata = take_metadata};
