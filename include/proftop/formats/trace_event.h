/* The scanner of Chrome trace events: text in, flat records out. */
#pragma once

#include <proftop/base/vector.h>
#include <proftop/formats/json.h>

enum event_flag {
    EVENT_HAS_TIME = 1 << 0,
    EVENT_HAS_DURATION = 1 << 1,
    EVENT_HAS_ARGS = 1 << 2,
    EVENT_HAS_CORRELATION = 1 << 3,
    EVENT_HAS_MEMBERS = 1 << 4,
    EVENT_LOCAL_ID = 1 << 5,
    EVENT_BINDS_ENCLOSING = 1 << 6,
    EVENT_FLOW_IN = 1 << 7,
    EVENT_FLOW_OUT = 1 << 8,
    EVENT_HAS_NOTED_ARGS = 1 << 9, /* so its numeric args are kept as values */
};

struct trace_event {
    uint64_t offset;
    int64_t time, duration;
    int64_t process, thread; /* see id_text */
    uint64_t id, bind_id;    /* hashes; `id` includes the scope */
    int64_t correlation;
    union {
        int64_t bytes;
        int64_t step; /* the reader's, once it has looked at the noted args */
    };
    atom name, category;
    atom detail;                       /* a slice's input shapes, or a counter's id */
    uint32_t first_value, value_count; /* the args of counters, instants, metadata and steps */
    uint16_t flags;
    uint8_t repairs;
    char phase;
};

struct event_value {
    atom key;
    atom text;     /* metadata only */
    double number; /* NaN for none */
};

struct event_batch {
    VECTOR(struct trace_event) events;
    VECTOR(struct event_value) values;
};

void event_batch_free(struct event_batch *batch);

/* A process or thread id that is no integer is stored as this plus its atom. */
#define FIRST_TEXT_ID INT64_MIN

static inline atom id_text(int64_t id)
{
    return id <= FIRST_TEXT_ID + UINT32_MAX ? (atom)(id - FIRST_TEXT_ID) : NO_ATOM;
}

/* The same scanner, built for one instruction set. */
struct scanner {
    const char *name;
    /* Reads the object at `*cursor`. When done, adds it to `batch` and moves past it. */
    enum scan_result (*scan_event)(const char **cursor, const char *end, uint64_t offset,
                                   struct event_batch *batch);
};

/* Those that this processor can run, fastest first, ending with NULL. */
const struct scanner *const *available_scanners(void);
