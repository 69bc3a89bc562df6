/* A profiler that fails to time an event writes zero, which would stretch the axis over decades.
 * So events at zero wait until another shows that the trace really starts there. */
#include "chrome.h"

#define NEAR_ZERO_NS (3600 * NS_PER_SECOND)

static void release(struct chrome_reader *self)
{
    struct event_batch *held = &self->time_zero.held;
    self->time_zero.is_real = true;
    vector_each (event, &held->events)
        chrome_add_timed(self, event, held->values.items + event->first_value);
    event_batch_free(held);
}

bool time_zero_holds_back(struct chrome_reader *self, const struct trace_event *event,
                          const struct event_value *values)
{
    struct event_batch *held = &self->time_zero.held;
    /* Horovod, SageMaker and XProf count from the start of the profile. */
    if (!self->dialect->builds_on_kineto || (event->time && event->time < NEAR_ZERO_NS)) {
        release(self);
        return false;
    }
    if (event->time) {
        self->time_zero.has_far_events = true;
        return false;
    }
    vector_push(&held->events, *event);
    vector_last(&held->events)->first_value = (uint32_t)held->values.count;
    vector_reserve(&held->values, held->values.count + 1);
    for (uint32_t i = 0; i < event->value_count; i++)
        vector_push(&held->values, values[i]);
    return true;
}

void time_zero_settle(struct chrome_reader *self)
{
    if (!self->time_zero.has_far_events)
        release(self);
    vector_each (event, &self->time_zero.held.events)
        reader_lose(&self->reader, event->offset,
                    "an event at time zero, far from all the others, was set aside");
    event_batch_free(&self->time_zero.held);
}
