#include "event_fields.h"

#include <proftop/base/decimal.h>
#include <proftop/base/hash.h>

#include <math.h>

int64_t unusual_track_id(struct json_value value)
{
    int64_t id;
    if (value.kind == JSON_WORD && memchr(value.text, '.', value.length) &&
        decimal_to_integer(value.text, value.length, 0, &id) && time_is_valid(id))
        return id;
    return FIRST_TEXT_ID + json_atom(value);
}

void take_unusual_field(struct event_fields *fields, struct json_value key, struct json_value value)
{
    struct trace_event *event = &fields->event;
    if (json_is(key, "bind_id")) {
        event->bind_id = hash_bytes(value.text, value.length);
    } else if (json_is(key, "flow_in") && json_is(value, "true")) {
        event->flags |= EVENT_FLOW_IN;
    } else if (json_is(key, "flow_out") && json_is(value, "true")) {
        event->flags |= EVENT_FLOW_OUT;
    } else if (json_is(key, "scope")) {
        event->id ^= hash_pair(hash_bytes(value.text, value.length), 1);
    } else if (json_is(key, "id2")) {
        const char *cursor = NULL;
        if (!json_next_member(value, &cursor, &key, &fields->id))
            return;
        event->id ^= hash_bytes(fields->id.text, fields->id.length);
        event->flags |= json_is(key, "local") ? EVENT_LOCAL_ID : 0;
    }
}

void take_message_size(struct event_fields *fields)
{
    static const struct {
        const char *name;
        int size;
    } types[] = {{"Float", 4}, {"Half", 2},  {"BFloat16", 2}, {"Double", 8}, {"Long", 8},
                 {"Int", 4},   {"Short", 2}, {"Byte", 1},     {"Char", 1},   {"Bool", 1}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (json_is(fields->element_type, types[i].name))
            fields->event.bytes = fields->elements * types[i].size;
}

void take_values(struct event_fields *fields, struct event_batch *batch)
{
    struct trace_event *event = &fields->event;
    struct json_value key, value;
    if (event->phase == 'C')
        event->detail = fields->id.text ? json_atom(fields->id) : NO_ATOM;
    event->first_value = (uint32_t)batch->values.count;
    for (const char *cursor = NULL; json_next_member(fields->args, &cursor, &key, &value);) {
        double number = NAN;
        bool is_unknown = event->phase == 'C' && json_is(value, "null");
        if (!json_number(value, &number) && !is_unknown && event->phase != 'M')
            continue;
        atom text = event->phase == 'M' ? json_atom(value) : NO_ATOM;
        vector_push(&batch->values, (struct event_value){json_atom(key), text, number});
        event->value_count++;
    }
}

void event_batch_free(struct event_batch *batch)
{
    vector_free(&batch->events);
    vector_free(&batch->values);
}
