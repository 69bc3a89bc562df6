/* Finds the events in a Chrome trace of any container form, and resumes after damage. What it
 * reports does not depend on how the text is cut into blocks, or on which were prescanned. */
#pragma once

#include <proftop/formats/trace_event.h>

struct event_sink {
    void (*events)(struct event_sink *sink, const struct event_batch *batch);
    /* A top-level key other than traceEvents. */
    void (*header)(struct event_sink *sink, struct json_value key, struct json_value value);
    void (*damage)(struct event_sink *sink, uint64_t offset, const char *message);
};

/* The unbroken run of events that a block seems to hold, between two of its offsets. */
struct prescan {
    size_t first, stop;
    struct event_batch batch;
};

enum stream_place { AT_START, AT_KEY, IN_LIST, SEEKING, AFTER_END };

struct event_stream {
    const struct scanner *scanner;
    const struct arg_filter *filter;
    struct event_sink *sink;
    enum stream_place place;
    bool in_object;  /* the list is the value of traceEvents */
    bool found_list; /* of events, in any form */
    bool finishing;
    bool skipped_phase; /* while seeking: the next "ph" passed over is a further event lost */
    bool skipped_gap;   /* while seeking: NUL bytes have been reported */
    struct buffer pending;
    uint64_t offset;     /* of `pending` */
    size_t retry_length; /* a long value is not scanned again until this much is pending */
    struct event_batch batch;
};

/* Scans a block ahead of its turn, on any thread, from a guess at where an event starts. */
void event_stream_prescan(const struct scanner *scanner, const struct arg_filter *filter,
                          const struct buffer *block, uint64_t offset, struct prescan *prescan);
/* A zeroed stream with a scanner, a filter and a sink is ready. `prescan` may be NULL. */
void event_stream_feed(struct event_stream *stream, const struct buffer *block,
                       const struct prescan *prescan);
/* Takes what is still pending, and reports it if the text is cut off. */
void event_stream_finish(struct event_stream *stream);
void event_stream_free(struct event_stream *stream);
