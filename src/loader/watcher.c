/* Polling is the truth, since NFS and Lustre send no events. inotify only makes a poll come early.
 */
#include "loading.h"

#include <proftop/base/limits.h>
#include <proftop/base/sort.h>
#include <proftop/base/stopwatch.h>
#include <proftop/base/text.h>

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#define LIVE_TICK_NS (NS_PER_SECOND / 4)
#define QUIET_TICK_NS (2 * NS_PER_SECOND)

/* A walk waits this many times its own cost, to stay under 1 % of a core. */
enum {
    FIRST_SAMPLE_PATIENCE_MS = 50,
    WALK_PATIENCE = 400,
    HINTED_WALK_PATIENCE = 20,
    SIZE_THAT_TELLS_A_FORMAT = 64 << 10
};

struct watcher {
    struct loader *loader;
    int events; /* -1 without inotify */
    struct map watched_folders, entry_by_path;
    uint64_t order;
    int64_t walked_ns, walk_cost_ns;
    bool has_hint, is_sampling;
    struct ambient *ambient;
};

static bool is_older(struct entry *const *a, struct entry *const *b, const void *context)
{
    /* Ranks finish writing within moments of each other, and rank 0 should show first. */
    int64_t a_time = (*a)->found.modified_ns / (10 * NS_PER_SECOND),
            b_time = (*b)->found.modified_ns / (10 * NS_PER_SECOND);
    (void)context;
    return a_time != b_time ? a_time < b_time : (*a)->order > (*b)->order;
}

DEFINE_SORT(sort_newest_last, struct entry *, is_older)

static struct entry *entry_at(const struct watcher *self, atom path)
{
    uint32_t id = map_get(&self->entry_by_path, (struct map_key){.a = path});
    return id == NO_INDEX || self->loader->entries.items[id]->is_gone
               ? NULL
               : self->loader->entries.items[id];
}

static struct source *source_for(const struct loader *loader, atom path)
{
    return source_create(atom_text(path),
                         &(struct source_options){.rereadable = loader->options.interactive ||
                                                                loader->options.rereads_pipes});
}

static struct entry *read_afresh(struct watcher *self, struct found_file found,
                                 struct entry *replaced)
{
    struct entry *entry = add_entry(self->loader, found, source_for(self->loader, found.path));
    entry->replaces = replaced;
    entry->order = replaced ? replaced->order : 0;
    map_put(&self->entry_by_path, (struct map_key){.a = found.path}, entry->id);
    enqueue(self->loader, entry);
    return entry;
}

/* PyTorch writes NAME.tmp, and renames it. */
static struct entry *adopt_temporary(struct watcher *self, const struct found_file *found)
{
    struct entry *entry = self->loader->scans_done
                              ? entry_at(self, atom_printf("%s.tmp", atom_text(found->path)))
                              : NULL;
    if (!entry || entry->found.inode != found->inode || !entry->format)
        return NULL;
    map_put(&self->entry_by_path, (struct map_key){.a = entry->found.path}, NO_INDEX);
    map_put(&self->entry_by_path, (struct map_key){.a = found->path}, entry->id);
    entry->found.path = entry->file.path = found->path;
    source_rename(entry->source, atom_text(found->path));
    announce_change(self->loader);
    return entry;
}

/* A log file beside the profiles changes all the time, and must not cost an entry each time. */
static void try_again(struct loader *loader, struct entry *entry, const struct found_file *found)
{
    bool only_grew = found->inode == entry->found.inode && found->size > entry->found.size;
    bool was_sure =
        entry->found.size >= SIZE_THAT_TELLS_A_FORMAT && only_grew && !entry->file.warnings.count;
    entry->found = *found;
    if (was_sure)
        return;
    source_release(entry->source);
    entry->source = source_for(loader, found->path);
    entry->was_read = false;
    enqueue(loader, entry);
}

static struct entry *reconcile(struct watcher *self, const struct found_file *found)
{
    struct entry *known = entry_at(self, found->path);
    struct entry *renamed =
        !known || known->found.inode != found->inode ? adopt_temporary(self, found) : NULL;
    if (renamed)
        remove_entry(self->loader, known);
    struct entry *entry = renamed ? renamed : known;
    if (!entry)
        return read_afresh(self, *found, NULL);
    bool is_same = found->inode == entry->found.inode && found->size == entry->found.size &&
                   found->modified_ns == entry->found.modified_ns &&
                   found->problem == entry->found.problem;
    if (is_same || found->is_pipe || entry->queued || entry->job || entry->listing)
        return entry;
    if (entry->format || entry->file.facts.is_archive)
        return read_afresh(self, *found, entry);
    try_again(self->loader, entry, found);
    return entry;
}

/* rsync builds .NAME.XXXXXX beside the file that it is about to replace. */
static bool is_partial_copy(const struct found_file *found)
{
    const char *name = base_name(atom_text(found->path)), *dot = strrchr(name, '.');
    return !found->missed && *name == '.' && dot > name && strlen(dot) == strlen(".XXXXXX");
}

static void take_in(struct watcher *self, const struct walk *walk)
{
    struct loader *loader = self->loader;
    uint64_t first_order = self->order + 1;
    size_t queued_before = loader->queue.count;
    vector_each (found, &walk->files) {
        if (!is_partial_copy(found))
            reconcile(self, found)->order = ++self->order;
        loader->newest_change_ns = MAX(loader->newest_change_ns, found->modified_ns);
    }
    for (size_t id = 0; id < loader->entries.count; id++) {
        struct entry *entry = loader->entries.items[id];
        if (entry->archive)
            entry->order = entry->archive->order;
        else if (entry->order < first_order && !entry->found.is_pipe &&
                 entry == entry_at(self, entry->found.path))
            remove_entry(loader, entry);
    }
    if (loader->queue.count > queued_before)
        sort_newest_last(loader->queue.items + queued_before, loader->queue.count - queued_before,
                         NULL);
    loader->has_folder = walk->folders.count > 0;
}

static void walk_paths(struct watcher *self)
{
    struct loader *loader = self->loader;
    struct walk walk = {.most_files = MOST_FILES, .cancel = &loader->cancel};
    int64_t began = monotonic_ns();
    for (size_t i = 0; i < loader->options.path_count; i++)
        walk_add(&walk, loader->options.paths[i]);
    vector_each (folder, &walk.folders) {
        if (self->events >= 0 &&
            map_get_or_put(&self->watched_folders, (struct map_key){.a = *folder}, self->order) ==
                (uint32_t)self->order)
            inotify_add_watch(self->events, atom_text(*folder),
                              IN_CREATE | IN_MOVE | IN_DELETE | IN_CLOSE_WRITE);
    }
    self->walk_cost_ns = monotonic_ns() - began;
    pthread_mutex_lock(&loader->lock);
    if (!loader->cancel)
        take_in(self, &walk);
    pthread_mutex_unlock(&loader->lock);
    walk_free(&walk);
    self->walked_ns = monotonic_ns();
    self->has_hint = false;
}

/* Only this thread wakes or removes a parked job, so it stays while the lock is let go. */
static void check_parked(struct watcher *self, struct entry *entry, bool at_once)
{
    struct loader *loader = self->loader;
    struct job *job = entry->job;
    if (!at_once && monotonic_ns() < job->next_preview_ns)
        return;
    struct source *source = source_retain(job->source);
    pthread_mutex_unlock(&loader->lock);
    enum source_change change = source_check(source);
    source_release(source);
    pthread_mutex_lock(&loader->lock);
    if (entry->job != job || entry != entry_at(self, entry->found.path))
        return;
    int64_t now = wall_clock_ns();
    if (change == SOURCE_GREW) {
        job->changed_ns = loader->newest_change_ns = now;
        job_resume(loader, job);
    } else if (change == SOURCE_REPLACED) {
        /* The next walk tells a rename from a replacement or a removal. */
        self->has_hint = true;
        if (access(atom_text(entry->found.path), F_OK) == 0)
            read_afresh(self, entry->found, entry);
    } else if (now - job->changed_ns > loader->options.quiet_ns && !job->is_at_rest) {
        job->may_park = false;
        job_resume(loader, job);
    }
}

static void scan(struct watcher *self)
{
    struct loader *loader = self->loader;
    pthread_mutex_lock(&loader->lock);
    uint64_t asked = loader->scans_asked;
    bool was_asked = asked > loader->scans_done;
    pthread_mutex_unlock(&loader->lock);
    int64_t patience = self->walk_cost_ns * (self->has_hint ? HINTED_WALK_PATIENCE : WALK_PATIENCE);
    if (was_asked || monotonic_ns() - self->walked_ns > patience)
        walk_paths(self);
    if (loader->options.follows)
        self->is_sampling = ambient_tick(loader, &self->ambient);

    pthread_mutex_lock(&loader->lock);
    for (size_t id = 0; id < loader->entries.count; id++) {
        struct entry *entry = loader->entries.items[id];
        if (entry->job && entry->job->is_parked)
            check_parked(self, entry, was_asked);
    }
    loader->scans_done = asked;
    if (was_asked) {
        announce_change(loader);
        pthread_cond_broadcast(&loader->work_came);
    }
    pthread_mutex_unlock(&loader->lock);
}

/* After a hint it sleeps out the tick, so that a storm of events costs no more than one. */
static void rest(struct watcher *self)
{
    struct loader *loader = self->loader;
    char ignored[4096];
    pthread_mutex_lock(&loader->lock);
    bool is_live = self->has_hint || self->is_sampling || !loader->has_loaded ||
                   wall_clock_ns() - loader->newest_change_ns < loader->options.quiet_ns;
    pthread_mutex_unlock(&loader->lock);
    struct pollfd waiting[] = {{loader->watcher_pipe[0], POLLIN, 0}, {self->events, POLLIN, 0}};
    poll(waiting, is_live ? 1 : 2, (int)((is_live ? LIVE_TICK_NS : QUIET_TICK_NS) / 1000000));
    while (self->events >= 0 && read(self->events, ignored, sizeof ignored) > 0)
        self->has_hint = true;
    while (read(loader->watcher_pipe[0], ignored, sizeof ignored) > 0)
        continue;
}

void *watch(void *argument)
{
    struct loader *loader = argument;
    struct watcher self = {loader,
                           loader->options.follows ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1};
    scan(&self);
    if (loader->options.follows)
        loader_wait(loader, FIRST_SAMPLE_PATIENCE_MS);
    for (; loader->options.follows && !loader->cancel; rest(&self))
        scan(&self);
    if (self.events >= 0)
        close(self.events);
    ambient_destroy(self.ambient);
    map_free(&self.watched_folders);
    map_free(&self.entry_by_path);
    return NULL;
}
