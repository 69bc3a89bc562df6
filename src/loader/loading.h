/* What the loader's files share. `lock` guards all of it, except where a field says otherwise. */
#pragma once

#include <proftop/io/source.h>
#include <proftop/io/walk.h>
#include <proftop/loader/loader.h>

enum need { NEED_NONE, NEED_TO_DRAW, NEED_TO_COUNT };

/* One version of one file. A file that is replaced gets a new entry. */
struct entry {
    uint32_t id;
    uint64_t order; /* of the latest walk; an archive's members share its own */
    struct found_file found;
    struct run_file file; /* as snapshots get it */
    struct source *source;
    const struct format *format;
    struct buffer argument_notes;
    struct job *job;         /* at work or parked */
    struct entry *replaces;  /* which stays until this one has something to show */
    struct entry *archive;   /* that holds it */
    struct listing *listing; /* while its own members are being read */
    bool queued, was_read, is_gone, cannot_reload, awaits_clip;
    struct span clip;      /* in its own times: what is kept of an oversize file */
    int64_t cut_margin_ns; /* how far events have come late; TIME_LIMIT forbids cuts */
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

/* One pass through one file. Blocks are read by any worker and merged in order by one at a time.
 * At the end of a file that may grow, it is parked. */
struct job {
    struct entry *entry;
    struct found_file found; /* as it was when the job began */
    struct source *source;
    struct stream *stream;
    const struct format *format;
    bool positional; /* blocks can be read at the same time */
    bool is_reload, replaces_another;

    struct block *ring;
    uint64_t next_read, next_merge, read_offset;
    int readers, scanners;
    bool merging, input_ended, stalled, drained;
    bool may_park, is_parked, was_parked;
    uint64_t bytes_held; /* by its draft, as of the last merge */
    bool is_at_rest;     /* finishing would show no more than its preview does */
    int64_t changed_ns;  /* by the wall clock */

    /* Owned by whichever worker is opening, merging or finishing. */
    struct reader *reader;
    sealed_list segments;
    warning_list sealing_warnings;
    uint64_t merged_bytes;
    int64_t cut, cut_margin_ns, next_preview_ns;
    struct span clip;
    uint64_t thinned_bytes;
    bool has_spare_thread, has_news, was_previewed, cut_too_early, is_surveying;
    atom problem;
};

struct argument_request {
    struct entry *entry;
    uint64_t offsets[2]; /* of the beginning, and of an end that has args or NO_OFFSET */
    bool waiting, running, answered;
    atomic_bool cancel;
    struct fetched_arguments answer;
};

typedef VECTOR(struct entry *) entry_list;

struct loader {
    struct loader_options options; /* fixed, but for `sampling` */
    size_t ring_size;              /* fixed */
    atomic_bool cancel;
    int wake_pipe[2], watcher_pipe[2];
    VECTOR(pthread_t) threads;

    pthread_mutex_t lock;
    pthread_cond_t work_came, went_idle;
    entry_list entries;        /* by id */
    entry_list queue;          /* the last goes first */
    VECTOR(struct job *) jobs; /* but for the parked */
    int listings_at_work;
    struct argument_request arguments;
    struct span held; /* for an export: its files count as needed */
    uint64_t generation, sample_count, focus_count;
    uint64_t unbudgeted_bytes; /* read since the budget was last enforced */
    uint64_t scans_asked, scans_done;
    bool has_loaded, has_folder, is_sampling;
    int64_t newest_change_ns;
};

/* loader.c; with the lock held */
void announce_change(struct loader *loader);
void wake_listener(struct loader *loader);
bool is_reading(const struct loader *loader);
bool is_busy(const struct loader *loader);

/* entries.c; with the lock held, but for publish */
struct entry *add_entry(struct loader *loader, struct found_file found, struct source *source);
void enqueue(struct loader *loader, struct entry *entry);
void remove_entry(struct loader *loader, struct entry *entry);
/* Takes over `file`. */
void publish(struct loader *loader, struct entry *entry, struct run_file file);
void publish_skipped(struct loader *loader, struct entry *entry, atom reason, bool worth_a_warning);

/* scheduler.c */
void *work(void *argument);
void job_destroy(const struct loader *loader, struct job *job);
/* With the lock held. */
void job_resume(struct loader *loader, struct job *job);

/* job.c; without the lock */
bool job_open(struct loader *loader, struct job *job);
void job_read(const struct loader *loader, const struct job *job, struct block *block);
void job_merge(struct loader *loader, struct job *job, struct block *block);
/* Returns false if it is to be parked instead. */
bool job_finish(struct loader *loader, struct job *job);

/* oversize.c; without the lock */
void keep_within_budget(const struct loader *loader, struct job *job);
struct sealed seal_within_budget(const struct job *job, struct draft *draft,
                                 warning_list *warnings);
void note_oversize(const struct job *job, struct run_file *file);

/* listing.c: an archive's members, one after the other */
struct listing *listing_create(struct archive_cursor *cursor, struct source *source);
/* Called with the lock, which it lets go of while it reads. */
void list_next_member(struct loader *loader, struct entry *entry);
void listing_destroy(struct listing *listing);

/* watcher.c: the thread that finds files, and notices their changes */
void *watch(void *argument);

/* budget.c; with the lock held */
void enforce_budget(struct loader *loader);

/* arguments.c; called with the lock, which it lets go of while it reads */
void fetch_arguments(struct loader *loader);

/* ambient.c; for the watcher. Returns whether it is sampling. */
struct ambient;
bool ambient_tick(struct loader *loader, struct ambient **ambient);
void ambient_destroy(struct ambient *ambient);

/* machine.c */
void suit_the_machine(struct loader_options *options);
void allow_many_files(void);
void yield_to_the_job(void);
