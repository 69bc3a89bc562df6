/* The reader of Chrome traces, and what a producer's dialect may decide for it. */
#pragma once

#include "reader.h"

#include <proftop/formats/event_stream.h>

/* What slices of one name and category are, and where they go. */
struct meaning {
    struct op op;
    enum track_kind track_kind;
    bool has_step;        /* its args give one, which is in op.number */
    bool spans_recording; /* it is bookkeeping, and not drawn */
    atom device_family;   /* "GPU" */
    atom thread_name;     /* for a thread on which it runs */
};

/* What is known of a process (with no thread) or a thread. */
struct track_notes {
    atom name, labels;
    int64_t order;
    bool has_order;
    atom given_name, device_family; /* from the meanings of its slices */
};

struct op_placement {
    enum track_kind track_kind;
    bool spans_recording, informs_track;
    atom device_family, thread_name;
};

enum { PHASE_NOT_SHOWN = '?', PHASE_CONSUMED = '!' };

struct chrome_reader;

/* A producer's own use of the format. Kineto's needs no row: its categories say it all. */
struct dialect {
    const char *name;
    /* Sees metadata, and the first events. A later match replaces an earlier one. */
    bool (*recognises)(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values);
    /* Rewrites an event other than metadata as the format meant it. */
    void (*adjust)(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values);
    /* Optional. Runs once for each name and category of slice. */
    void (*interpret)(struct chrome_reader *self, const struct trace_event *event,
                      struct meaning *meaning);
    void (*describe)(const struct chrome_reader *self, struct track *track); /* optional */
    void (*finish)(struct chrome_reader *self);                              /* optional */
    void (*describe_counter)(const struct chrome_reader *self,
                             struct counter *counter); /* optional */
    /* Optional. */
    void (*take_metadata)(struct chrome_reader *self, const struct trace_event *event,
                          const struct event_value *values);
};

extern const struct dialect sagemaker_dialect, horovod_dialect, timeline_dialect, xprof_dialect,
    recording_dialect, export_dialect;

struct chrome_reader {
    struct reader reader;
    struct event_sink sink;
    struct event_stream stream;
    atom path;
    const struct dialect *dialect; /* NULL for plain Chrome and Kineto */
    struct map dialect_notes, notes_index;
    VECTOR(struct op_placement) placements; /* per op */
    VECTOR(struct track_notes) notes;
    VECTOR(struct meaning) declared; /* by an export */
    struct counter declared_counter; /* likewise, for the next new counter */
    uint32_t last_track;
    uint64_t phased_events, timed_events;
    bool is_kineto;
    struct kineto_names {
        atom memory, launch_flows[3], old_flow, launch;
    } kineto;
    struct {
        int64_t interval_ns, core_interval_ns;
    } recording;
    struct {
        struct event_batch held;
        bool is_real, has_far_events;
    } time_zero;
};

/* chrome_events.c */
void chrome_add_events(struct chrome_reader *self, const struct event_batch *batch);
void chrome_add_timed(struct chrome_reader *self, const struct trace_event *event,
                      const struct event_value *values);
/* Returns the counter with this key, or NO_INDEX. */
uint32_t chrome_find_counter(const struct chrome_reader *self, struct map_key key);
uint32_t chrome_add_counter(struct chrome_reader *self, struct map_key key, struct counter counter);

/* NaN when the event has no such numeric arg. */
double value_named(const struct trace_event *event, const struct event_value *values,
                   const char *key);
atom text_named(const struct trace_event *event, const struct event_value *values, const char *key);

/* chrome_tracks.c */
atom chrome_process_name(const struct chrome_reader *self, int64_t process);
atom chrome_thread_name(const struct chrome_reader *self, int64_t process, int64_t thread);
uint32_t chrome_track(struct chrome_reader *self, int64_t process, int64_t thread,
                      enum track_kind kind);
void chrome_note_metadata(struct chrome_reader *self, const struct trace_event *event,
                          const struct event_value *values);
void chrome_note_placement(struct chrome_reader *self, const struct trace_event *event,
                           const struct op_placement *placement);
void chrome_describe(const struct reader *reader, struct draft *draft);

/* time_zero.c; for timed events, until zero is known to be real */
bool time_zero_holds_back(struct chrome_reader *self, const struct trace_event *event,
                          const struct event_value *values);
void time_zero_settle(struct chrome_reader *self);

/* chrome_args.c */
bool chrome_read_arguments(const struct argument_query *query, argument_list *arguments,
                           struct error *error);

/* kineto.c: PyTorch's dialect */
void kineto_start(struct chrome_reader *self, const char *path);
void kineto_read_header(struct chrome_reader *self, struct json_value key, struct json_value value);
/* Refines a meaning whose op has its name and category. False if the category is not Kineto's. */
bool kineto_interpret(struct meaning *meaning);
/* True if the instant was a memory reading or bookkeeping, and needs no marker. */
bool kineto_take_instant(struct chrome_reader *self, const struct trace_event *event,
                         const struct event_value *values);
/* Launch flows repeat what correlation ids say more reliably. */
bool kineto_is_launch_flow(const struct chrome_reader *self, const struct trace_event *event);

/* sagemaker.c: 0 unless the name is that of a profile's anchor file. */
int64_t sagemaker_folder_base(const char *path);
