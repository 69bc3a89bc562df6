/* All that has been read, on one clock. A run is an immutable snapshot: the loader makes a new one
 * when it has more, and the two share their segments. */
#pragma once

#include <proftop/model/segment.h>

enum { NO_RANK = -1 };

enum file_status { FILE_PENDING, FILE_READ, FILE_PARTIAL, FILE_SKIPPED };

/* What a file says about itself. */
struct file_facts {
    atom format;
    int64_t rank, world_size;
    bool has_base;
    int64_t base_ns;    /* added to its times, gives the Unix epoch */
    int64_t written_ns; /* 0 when unknown */
    atom worker;        /* shared by the captures of one process */
    atom device_model;
    uint64_t skipped_events; /* of kinds that are not shown, such as samples and object snapshots */
};

struct run_file {
    atom path;
    uint64_t size;
    enum file_status status;
    atom reason; /* for partial and skipped files */
    struct file_facts facts;
    sealed_list segments;
    warning_list warnings;
};

/* A segment in its place. Its times plus `offset` are on the run clock. */
struct part {
    const struct segment *segment;
    const struct detail *detail;
    int64_t offset;
    uint32_t file, worker, capture;
};

/* One process of the job. Its captures never overlap. */
struct worker {
    int64_t rank;
    atom name;
};

/* Files that were recorded at the same time. */
struct capture {
    struct span span;
    uint32_t file_count, first_file;
    uint64_t slice_count, bytes;
};

struct device {
    uint32_t worker;
    atom name;
};

struct run {
    VECTOR(struct run_file) files;
    VECTOR(struct part) parts; /* by time */
    VECTOR(struct worker) workers;
    VECTOR(struct capture) captures;
    VECTOR(struct device) devices;
    warning_list warnings;
    struct span extent;
    bool on_epoch;
    uint64_t slice_count;
};

/* The workers and time that a question is about. */
struct scope {
    struct span window;
    const bool *workers; /* NULL for all */
};

static inline bool scope_has_worker(struct scope scope, uint32_t worker)
{
    return !scope.workers || scope.workers[worker];
}

static inline struct span part_extent(const struct part *part)
{
    return span_shift(part->segment->extent, part->offset);
}

static inline struct span part_recorded(const struct part *part)
{
    return span_shift(part->segment->recorded, part->offset);
}

/* A span of the run clock in the part's own times. */
static inline struct span part_local(const struct part *part, struct span span)
{
    return span_shift(span, -part->offset);
}

static inline bool scope_has_part(struct scope scope, const struct part *part)
{
    return scope_has_worker(scope, part->worker) && span_overlaps(scope.window, part_extent(part));
}

/* Only then are its slices needed to count it; otherwise its summary will do. */
static inline bool scope_cuts_part(struct scope scope, const struct part *part)
{
    return scope_has_part(scope, part) && !span_covers(scope.window, part_extent(part));
}

void run_file_copy(struct run_file *copy, const struct run_file *file);
void run_file_clear(struct run_file *file);

/* Fills in the rest of a zeroed run from its `files`. */
void run_assemble(struct run *run);
void run_destroy(struct run *run);
/* The device's activity in that part, or NULL. A device named NO_ATOM is the worker's host. */
const struct activity *part_activity(const struct part *part, struct device device);
