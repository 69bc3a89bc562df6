/* What the loader's files share. `lock` guards all of it, except where a field says otherwise. */
#pragma once

#include <proftop/io/source.h>
#include <proftop/io/walk.h>
#include <proftop/loader/loader.h>

enum need { NEED_NONE, NEED_TO_DRAW, NEED_TO_COUNT };

struct entry {
    struct found_file found;
    struct run_file file; /* as snapshots get it */
    struct source *source;
    const struct format *format;
    bool queued, in_progress;
    bool was_read;
    bool must_not_cut; /* an event came that belonged before a cut */
    bool cannot_reload;
    enum need need;
    uint64_t last_needed;
};

struct block {
    struct buffer text;
    uint64_t offset;
    void *prescan;
    enum stream_state state; /* of the stream after it */
    atom problem;
    bool ready;
};

/* One pass through one file. Blocks are read by any worker and merged in order by one at a time. */
struct job {
    struct entry *entry;
    struct stream *stream;
    const struct format *format;
    bool positional; /* blocks can be read at the same time */
    bool shows_previews, may_cut;

    struct block *ring;
    uint64_t next_read, next_merge, read_offset;
    int readers, scanners;
    bool merging, input_ended, stalled, drained;

    /* Owned by whichever worker is opening, merging or finishing. */
    struct reader *reader;
    sealed_list segments;
    warning_list sealing_warnings;
    int64_t cut, next_preview_ns;
    bool has_news, cut_too_early;
    atom problem;
};

struct argument_request {
    uint32_t file;
    uint64_t offsets[2]; /* of the beginning, and of an end that has args or NO_OFFSET */
    bool waiting, running, answered;
    atomic_bool cancel;
    struct fetched_arguments answer;
};

struct loader {
    struct loader_options options; /* fixed */
    size_t ring_size;              /* fixed */
    atomic_bool cancel;
    int wake_pipe[2];
    VECTOR(pthread_t) threads;

    pthread_mutex_t lock;
    pthread_cond_t work_came, went_idle;
    enum { WALK_WAITING, WALK_RUNNING, WALK_DONE } walk;
    VECTOR(struct entry) entries; /* never moves once the walk is done */
    VECTOR(uint32_t) queue;       /* the last goes first */
    VECTOR(struct job *) jobs;
    struct argument_request arguments;
    uint64_t generation, focus_count;
};

/* loader.c; with the lock held */
void announce_change(struct loader *loader);
void wake_listener(struct loader *loader);
void enqueue(struct loader *loader, struct entry *entry);
bool is_busy(const struct loader *loader);

/* scheduler.c */
void *work(void *argument);
void job_destroy(const struct loader *loader, struct job *job);

/* job.c; without the lock */
bool job_open(struct loader *loader, struct job *job);
void job_read(const struct loader *loader, const struct job *job, struct block *block);
void job_merge(struct loader *loader, struct job *job, struct block *block);
void job_finish(struct loader *loader, struct job *job);

/* budget.c; with the lock held */
void enforce_budget(struct loader *loader);

/* arguments.c; called with the lock, which it lets go of while it reads */
void fetch_arguments(struct loader *loader);

/* machine.c */
int default_thread_count(void);
uint64_t default_memory_budget(void);
