/* A loader with no threads. The test does each scan and each task itself, so nothing races. */
#pragma once

#include "../../src/loader/loading.h"
#include "testing.h"

#include <proftop/base/stopwatch.h>

#define MINUTE (60 * NS_PER_SECOND)

#define WITH_LOCK(loader, statement) \
    do {                             \
        loader_lock(loader);         \
        statement;                   \
        loader_unlock(loader);       \
    } while (0)

#define assert_span_is(span, wanted_from, wanted_to) \
    do {                                             \
        assert_int_equal((span).from, wanted_from);  \
        assert_int_equal((span).to, wanted_to);      \
    } while (0)

/* It has one thread's settings unless told otherwise, and does not sample this host. */
struct loader *stepped_loader(const char *path, struct loader_options options);
/* The same after a scan and all the tasks that follow from it. */
struct loader *stepped_load(const char *path, struct loader_options options);
/* One that has loaded nothing, for made-up entries. */
struct loader *blank_loader(void);
struct watcher *watcher_of(struct loader *loader);

/* A scan that was asked for, and so looks at everything. */
void scan_now(struct loader *loader);
bool one_task(struct loader *loader);
/* Returns how many there were. The first load then counts as done. */
int all_tasks(struct loader *loader);
void catch_up(struct loader *loader);
/* Whether the wake descriptor has become readable since the last call. */
bool was_woken(struct loader *loader);
const struct run *snapshot_of(struct loader *loader);

/* The newest with that path; there must be one. */
struct entry *entry_of(const struct loader *loader, const char *path);
struct entry *made_up_entry(struct loader *loader, const char *path);
/* Adds a segment that holds nothing but claims this extent, and marks the entry as read. */
struct segment *give_segment(struct entry *entry, struct span extent);
/* "skipped: REASON [WARNING] [WARNING]" */
const char *file_in_words(const struct run_file *file);
uint64_t slices_in(const struct entry *entry);

/* Events that each end in a comma. Number n is from 1000 + 10 n us, for 5 us, and has an arg n. */
const char *numbered_events(int first, int count);
/* A bare array of so many, which may go on. */
void write_open_trace(const char *path, int count);
void append_text(const char *path, const char *text);
void set_file_time(const char *path, int64_t ns);
