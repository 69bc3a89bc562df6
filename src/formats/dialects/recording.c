/* What `proftop record` writes: counter events under the standard metric names. */
#include "../chrome/chrome.h"

#include <proftop/base/text.h>

#include <math.h>
#include <string.h>

static int64_t interval_named(const struct trace_event *event, const struct event_value *values,
                              const char *key)
{
    return (int64_t)fmin(fmax(value_named(event, values, key), 0), 1e15);
}

static bool recognises(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values)
{
    struct file_facts *facts = &self->reader.facts;
    if (event->phase != 'M' || strcmp(atom_text(event->name), "proftop_recording") != 0)
        return false;
    facts->host = text_named(event, values, "host");
    facts->rank = (int64_t)fmin(fmax(value_named(event, values, "rank"), NO_RANK), 1e15);
    self->recording.interval_ns = interval_named(event, values, "interval_ns");
    self->recording.core_interval_ns = interval_named(event, values, "core_interval_ns");
    if (value_named(event, values, "version") > RECORDING_VERSION)
        warn(&self->reader.warnings, event->offset,
             "a later proftop recorded it, so some of it may be misread");
    return true;
}

/* The last interval is shorter than the rest, and a rate must not hold beyond it. */
static void adjust(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values)
{
    (void)values;
    if (event->phase != 'i')
        return;
    event->phase = PHASE_CONSUMED;
    vector_each (counter, &self->reader.draft.counters) {
        int64_t end = event->time;
        if (counter->readings.count)
            end = MIN(end, vector_last(&counter->readings)->time + counter->interval_ns * 5 / 4);
        vector_push(&counter->readings, (struct reading){end, NAN});
    }
}

/* The events' process is the job. Jobs on one host share the host's readings, but not their own or
 * those of their cgroups. */
static void describe_counter(const struct chrome_reader *self, struct counter *counter)
{
    const char *name = atom_text(counter->name);
    int64_t job = counter->process;
    int64_t interval_ns = is_core_metric(counter->name) ? self->recording.core_interval_ns
                                                        : self->recording.interval_ns;
    *counter = sampled_counter(counter->name, self->reader.facts.host, interval_ns);
    if (starts_with(name, "job."))
        counter->host = NO_ATOM;
    if (starts_with(name, "job.") || starts_with(name, "cgroup."))
        counter->process = job;
}

const struct dialect recording_dialect = {"record", recognises, adjust,
                                          .describe_counter = describe_counter};
