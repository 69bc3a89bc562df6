/* The event scanner, compiled once per instruction set: see json_scan.h. */
#pragma once

#include "event_fields.h"
#include "json_scan.h"

#include <proftop/base/decimal.h>
#include <proftop/base/hash.h>

#define KEY_IS(key, literal) \
    ((key).length == sizeof(literal) - 1 && memcmp((key).text, literal, sizeof(literal) - 1) == 0)

HOT atom text_of(struct json_value value)
{
    return value.kind == JSON_STRING ? atom_from_bytes(value.text, value.length) : json_atom(value);
}

HOT void take_time(struct trace_event *event, struct json_value value, int64_t *time, uint16_t flag)
{
    if (decimal_to_integer(value.text, value.length, 3, time) && time_is_valid(*time))
        event->flags |= flag;
}

HOT int64_t track_id(struct json_value value)
{
    int64_t id;
    return digits_to_integer(value.text, value.length, &id) ? id : unusual_track_id(value);
}

#define TRY_KEY(name)                                                      \
    if (memcmp(at, "\"" name "\":", sizeof(name) + 2) == 0) {              \
        *key = (struct json_value){at + 1, sizeof(name) - 1, JSON_STRING}; \
        return skip_space(at + sizeof(name) + 2);                          \
    }

/* Guessing a usual key lets the processor run on, where looking for its end makes it wait. */
HOT const char *scan_usual_key(struct scan *scan, const char *at, struct json_value *key)
{
    TRY_KEY("ph")
    TRY_KEY("cat")
    TRY_KEY("name")
    TRY_KEY("pid")
    TRY_KEY("tid")
    TRY_KEY("ts")
    TRY_KEY("dur")
    TRY_KEY("args")
    return scan_key(scan, at, key);
}

HOT const char *scan_usual_arg_key(struct scan *scan, const char *at, struct json_value *key)
{
    TRY_KEY("External id")
    TRY_KEY("Ev Idx")
    TRY_KEY("correlation")
    return scan_key(scan, at, key);
}

/* Picks out the few args that analysis needs; the rest stay in the file. */
HOT const char *scan_args(struct scan *scan, const char *at, struct event_fields *fields)
{
    struct trace_event *event = &fields->event;
    const char *start = at;
    for (at = skip_space(at + 1); *at != '}'; event->flags |= EVENT_HAS_ARGS) {
        struct json_value key, value;
        at = scan_usual_arg_key(scan, at, &key);
        at = at ? scan_value(scan, at, false, &value) : NULL;
        at = at ? scan_separator(scan, at, '}') : NULL;
        if (!at)
            return NULL;
        if (KEY_IS(key, "correlation") || KEY_IS(key, "correlation_id")) {
            if (digits_to_integer(value.text, value.length, &event->correlation))
                event->flags |= EVENT_HAS_CORRELATION;
        } else if (KEY_IS(key, "Input Dims") || KEY_IS(key, "Input dims") ||
                   KEY_IS(key, "Process Group Name")) {
            event->detail = atom_from_bytes(value.text, value.length);
        } else if (KEY_IS(key, "In msg nelems")) {
            digits_to_integer(value.text, value.length, &fields->elements);
        } else if (KEY_IS(key, "dtype")) {
            fields->element_type = value;
        } else if (KEY_IS(key, "bytes")) {
            digits_to_integer(value.text, value.length, &event->bytes);
        } else if (KEY_IS(key, "proftop_amount")) {
            fields->elements = 0; /* or a message's size would pass for device time */
            digits_to_integer(value.text, value.length, &event->bytes);
        } else if (KEY_IS(key, "step_num") || KEY_IS(key, "thread_id")) {
            event->flags |= EVENT_HAS_NOTED_ARGS;
        }
    }
    fields->args = (struct json_value){start, (size_t)(at + 1 - start), JSON_OBJECT};
    return at + 1;
}

/* False for a second phase: damage has joined two events. */
HOT bool take_field(struct event_fields *fields, struct json_value key, struct json_value value)
{
    struct trace_event *event = &fields->event;
    if (KEY_IS(key, "ph")) {
        if (event->phase)
            return false;
        event->phase = (char)(value.kind == JSON_STRING && value.length == 1 ? *value.text : 0);
    } else if (KEY_IS(key, "ts")) {
        take_time(event, value, &event->time, EVENT_HAS_TIME);
    } else if (KEY_IS(key, "pid")) {
        event->process = track_id(value);
    } else if (KEY_IS(key, "tid")) {
        event->thread = track_id(value);
    } else if (KEY_IS(key, "name")) {
        event->name = text_of(value);
    } else if (KEY_IS(key, "cat")) {
        event->category = text_of(value);
    } else if (KEY_IS(key, "dur")) {
        take_time(event, value, &event->duration, EVENT_HAS_DURATION);
    } else if (KEY_IS(key, "id")) {
        fields->id = value;
        event->id ^= hash_bytes(value.text, value.length);
    } else if (KEY_IS(key, "bp")) {
        event->flags |= *value.text == 'e' ? EVENT_BINDS_ENCLOSING : 0;
    } else {
        take_unusual_field(fields, key, value);
    }
    return true;
}

HOT const char *scan_fields(struct scan *scan, const char *at, struct event_fields *fields)
{
    for (at = skip_space(at + 1); *at != '}'; fields->event.flags |= EVENT_HAS_MEMBERS) {
        struct json_value key, value = {0};
        at = scan_usual_key(scan, at, &key);
        if (!at)
            return NULL;
        if (KEY_IS(key, "traceEvents"))
            return give_up(scan, key.text);
        bool is_args = *at == '{' && KEY_IS(key, "args");
        at = is_args ? scan_args(scan, at, fields) : scan_value(scan, at, false, &value);
        at = at ? scan_separator(scan, at, '}') : NULL;
        if (!at)
            return NULL;
        if (!is_args && !take_field(fields, key, value))
            return give_up(scan, key.text);
    }
    return at + 1;
}

static SCANNING enum scan_result scan_event(const char **cursor, const char *end, uint64_t offset,
                                            struct event_batch *batch)
{
    struct scan scan = {.end = end};
    /* Cleared in pieces: for the whole, compilers choose a string instruction that is slow to
     * start. */
    static const struct trace_event blank;
    struct event_fields fields;
    fields.event = blank;
    fields.event.offset = offset;
    fields.args = fields.id = fields.element_type = (struct json_value){0};
    fields.elements = 0;
    const char *after = scan_fields(&scan, *cursor, &fields);
    if (!after)
        return scan_failure(&scan);
    if (fields.elements && !fields.event.bytes)
        take_message_size(&fields);
    char phase = fields.event.phase;
    if (phase == 'C' || phase == 'M' || phase == 'i' || fields.event.flags & EVENT_HAS_NOTED_ARGS)
        take_values(&fields, batch);
    fields.event.repairs = (uint8_t)scan.repairs;
    vector_push(&batch->events, fields.event);
    *cursor = after;
    return SCAN_DONE;
}
