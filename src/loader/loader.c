#include "loading.h"

#include <proftop/base/sort.h>
#include <proftop/base/stopwatch.h>

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

enum { BLOCK_SIZE = 256 << 10, OWN_MAPPING_FROM = 1 << 20, KEPT_WHEN_FREED = 16 << 20 };

static void poke(int pipe)
{
    while (write(pipe, "", 1) < 0 && errno == EINTR)
        continue;
}

void wake_listener(struct loader *loader)
{
    poke(loader->wake_pipe[1]);
}

void announce_change(struct loader *loader)
{
    loader->generation++;
    wake_listener(loader);
}

bool is_reading(const struct loader *loader)
{
    return loader->scans_done < loader->scans_asked || loader->queue.count || loader->jobs.count ||
           loader->listings_at_work;
}

bool is_busy(const struct loader *loader)
{
    return is_reading(loader) || loader->arguments.waiting || loader->arguments.running;
}

/* Columns then grow without a copy and go back to the system when freed, while blocks are reused.
 */
static void tune_allocator(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
    mallopt(M_TRIM_THRESHOLD, KEPT_WHEN_FREED);
#endif
}

/* Signals from outside are left to the thread that owns the terminal. */
static void start_workers(struct loader *loader)
{
    static const int outside[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        sigaddset(&blocked, outside[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread;
    for (int i = 0;
         i <= loader->options.threads && !pthread_create(&thread, NULL, i ? work : watch, loader);
         i++)
        vector_push(&loader->threads, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (loader->threads.count < 2)
        out_of_memory();
}

struct loader *loader_start(const struct loader_options *options)
{
    struct loader *loader = allocate_zeroed(1, sizeof *loader);
    loader->options = *options;
    suit_the_machine(&loader->options);
    if (options->follows)
        allow_many_files();
    if (!options->block_size)
        loader->options.block_size = BLOCK_SIZE;
    loader->ring_size = 2 * (size_t)loader->options.threads + 2;
    if (!options->quiet_ns)
        loader->options.quiet_ns = 300 * NS_PER_SECOND;
    loader->scans_asked = 1;
    if (pipe2(loader->wake_pipe, O_NONBLOCK | O_CLOEXEC) != 0 ||
        pipe2(loader->watcher_pipe, O_NONBLOCK | O_CLOEXEC) != 0)
        out_of_memory();
    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->work_came, NULL);
    pthread_cond_init(&loader->went_idle, NULL);
    tune_allocator();
    start_workers(loader);
    return loader;
}

void loader_stop(struct loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    loader->cancel = true;
    loader->arguments.cancel = true;
    pthread_cond_broadcast(&loader->work_came);
    pthread_mutex_unlock(&loader->lock);
    poke(loader->watcher_pipe[1]);
    vector_each (thread, &loader->threads)
        pthread_join(*thread, NULL);

    /* Members go before the archives whose cursors they borrow. */
    while (loader->entries.count) {
        struct entry *entry = loader->entries.items[--loader->entries.count];
        if (entry->job)
            job_destroy(loader, entry->job);
        listing_destroy(entry->listing);
        run_file_clear(&entry->file);
        buffer_free(&entry->argument_notes);
        source_release(entry->source);
        free(entry);
    }
    arguments_free(&loader->arguments.answer.list);
    vector_free(&loader->threads);
    vector_free(&loader->jobs);
    vector_free(&loader->entries);
    vector_free(&loader->queue);
    for (int end = 0; end < 2; end++) {
        close(loader->wake_pipe[end]);
        close(loader->watcher_pipe[end]);
    }
    pthread_mutex_destroy(&loader->lock);
    pthread_cond_destroy(&loader->work_came);
    pthread_cond_destroy(&loader->went_idle);
    free(loader);
}

struct load_progress loader_progress(struct loader *loader)
{
    char ignored[256];
    while (read(loader->wake_pipe[0], ignored, sizeof ignored) > 0)
        continue;
    pthread_mutex_lock(&loader->lock);
    struct load_progress progress = {.generation = loader->generation,
                                     .sample_count = loader->sample_count,
                                     .loading = !loader->has_loaded && is_reading(loader),
                                     .busy = is_busy(loader),
                                     .stalled = loader->jobs.count && !loader->queue.count,
                                     .can_grow = loader->options.follows && loader->has_folder,
                                     .is_sampling = loader->is_sampling,
                                     .newest_change_ns = loader->newest_change_ns};
    progress.is_live = loader->options.follows &&
                       (loader->is_sampling ||
                        wall_clock_ns() - loader->newest_change_ns < loader->options.quiet_ns);
    for (size_t id = 0; progress.loading && id < loader->entries.count; id++) {
        const struct entry *entry = loader->entries.items[id];
        if (entry->archive || entry->is_gone)
            continue;
        progress.files_total++;
        progress.files_done += entry->was_read;
        progress.bytes_done += entry->was_read ? entry->found.size : source_progress(entry->source);
        progress.bytes_total += entry->found.size;
    }
    vector_each (job, &loader->jobs) {
        progress.stalled &= (*job)->stalled;
        progress.reloading |= (*job)->is_reload;
    }
    pthread_mutex_unlock(&loader->lock);
    return progress;
}

int loader_wake_descriptor(const struct loader *loader)
{
    return loader->wake_pipe[0];
}

bool loader_wait(struct loader *loader, int timeout_ms)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t ns = until.tv_nsec + timeout_ms * INT64_C(1000000);
    until = (struct timespec){until.tv_sec + ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    pthread_mutex_lock(&loader->lock);
    while (is_busy(loader) && !pthread_cond_timedwait(&loader->went_idle, &loader->lock, &until))
        continue;
    bool idle = !is_busy(loader);
    pthread_mutex_unlock(&loader->lock);
    return idle;
}

void loader_look_again(struct loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    loader->scans_asked += loader->options.follows;
    pthread_mutex_unlock(&loader->lock);
    poke(loader->watcher_pipe[1]);
}

void loader_set_sampling(struct loader *loader, enum sampling sampling)
{
    pthread_mutex_lock(&loader->lock);
    loader->options.sampling = sampling;
    pthread_mutex_unlock(&loader->lock);
    loader_look_again(loader);
}

static bool walked_before(struct entry *const *a, struct entry *const *b, const void *context)
{
    (void)context;
    return (*a)->order < (*b)->order;
}

DEFINE_SORT(sort_as_walked, struct entry *, walked_before)

struct run *loader_snapshot(struct loader *loader)
{
    struct run *run = allocate_zeroed(1, sizeof *run);
    entry_list shown = {0};
    pthread_mutex_lock(&loader->lock);
    vector_each (entry, &loader->entries)
        if (!(*entry)->is_gone && (!(*entry)->replaces || (*entry)->replaces->is_gone))
            vector_push(&shown, *entry);
    sort_as_walked(shown.items, shown.count, NULL);
    vector_reserve(&run->files, shown.count);
    vector_each (entry, &shown)
        run_file_copy(&run->files.items[run->files.count++], &(*entry)->file);
    pthread_mutex_unlock(&loader->lock);
    vector_free(&shown);
    run_assemble(run);
    return run;
}
