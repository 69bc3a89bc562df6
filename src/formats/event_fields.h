/* The rarer parts of scanning an event, which all instruction sets share. */
#pragma once

#include <proftop/base/span.h>
#include <proftop/formats/trace_event.h>

struct event_fields {
    struct trace_event event;
    struct json_value args, id, element_type;
    int64_t elements; /* of a collective's message */
};

int64_t unusual_track_id(struct json_value value);
void take_unusual_field(struct event_fields *fields, struct json_value key,
                        struct json_value value);
void take_message_size(struct event_fields *fields);
void take_values(struct event_fields *fields, struct event_batch *batch);

extern const struct scanner portable_scanner, sse2_scanner, avx2_scanner, neon_scanner;
