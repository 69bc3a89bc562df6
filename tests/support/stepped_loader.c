#include "stepped_loader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct rig {
    const char *path; /* first, so that the loader's paths lead back here */
    struct watcher watcher;
};

static void destroy_rig(void *memory)
{
    struct rig *rig = memory;
    watcher_free(&rig->watcher);
    loader_stop(rig->watcher.loader);
    free(rig);
}

struct loader *stepped_loader(const char *path, struct loader_options options)
{
    struct rig *rig = allocate_zeroed(1, sizeof *rig);
    rig->path = path;
    options.paths = &rig->path;
    options.path_count = 1;
    options.threads = MAX(options.threads, 1);
    options.sampling = SAMPLE_NEVER;
    if (!options.max_memory)
        options.max_memory = 1 << 30;
    rig->watcher = watcher_create(loader_create(&options));
    until_test_ends(rig, destroy_rig);
    return rig->watcher.loader;
}

struct loader *stepped_load(const char *path, struct loader_options options)
{
    struct loader *loader = stepped_loader(path, options);
    catch_up(loader);
    return loader;
}

struct loader *blank_loader(void)
{
    struct loader *loader = stepped_loader("nowhere", (struct loader_options){0});
    loader->scans_done = loader->scans_asked;
    loader->has_loaded = true;
    return loader;
}

struct watcher *watcher_of(struct loader *loader)
{
    return &((struct rig *)loader->options.paths)->watcher;
}

void scan_now(struct loader *loader)
{
    loader_look_again(loader);
    watcher_scan(watcher_of(loader));
}

bool one_task(struct loader *loader)
{
    bool was_done;
    WITH_LOCK(loader, was_done = do_one_task(loader));
    return was_done;
}

int all_tasks(struct loader *loader)
{
    int count = 0;
    while (one_task(loader))
        assert_true(++count < 10000);
    loader->has_loaded = true;
    return count;
}

void catch_up(struct loader *loader)
{
    scan_now(loader);
    all_tasks(loader);
}

bool was_woken(struct loader *loader)
{
    char pokes[1 << 16];
    return read(loader_wake_descriptor(loader), pokes, sizeof pokes) > 0;
}

static void destroy_run(void *run)
{
    run_destroy(run);
}

const struct run *snapshot_of(struct loader *loader)
{
    return until_test_ends(loader_snapshot(loader), destroy_run);
}

struct entry *entry_of(const struct loader *loader, const char *path)
{
    for (size_t id = loader->entries.count; id-- > 0;)
        if (loader->entries.items[id]->found.path == atom_from(path))
            return loader->entries.items[id];
    assert_string_equal("no entry", path);
    abort();
}

struct entry *made_up_entry(struct loader *loader, const char *path)
{
    struct source *source = source_create(path, &(struct source_options){0});
    struct entry *entry;
    WITH_LOCK(loader, entry = add_entry(loader, (struct found_file){atom_from(path)}, source));
    return entry;
}

struct segment *give_segment(struct entry *entry, struct span extent)
{
    struct draft draft;
    draft_init(&draft);
    struct sealed sealed = segment_seal(&draft, &entry->file.warnings);
    sealed.segment->extent = sealed.segment->recorded = extent;
    vector_push(&entry->file.segments, sealed);
    entry->file.status = FILE_READ;
    entry->content = CONTENT_READ;
    return sealed.segment;
}

const char *file_in_words(const struct run_file *file)
{
    static const char *const statuses[] = {"pending", "read", "partial", "skipped"};
    const char *words = statuses[file->status];
    if (file->reason)
        words = text_printf("%s: %s", words, atom_text(file->reason));
    vector_each (warning, &file->warnings)
        words = text_printf("%s [%s]", words, atom_text(warning->message));
    return words;
}

uint64_t slices_in(const struct entry *entry)
{
    uint64_t count = 0;
    vector_each (sealed, &entry->file.segments)
        count += sealed->segment->slice_count;
    return count;
}

const char *numbered_events(int first, int count)
{
    struct buffer text = {0};
    buffer_add(&text, "");
    for (int n = first; n < first + count; n++)
        buffer_printf(&text,
                      "{\"ph\":\"X\",\"name\":\"op\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":5,"
                      "\"args\":{\"n\":%d}},\n",
                      1000 + 10 * n, n);
    return until_test_ends(text.data, free);
}

void write_open_trace(const char *path, int count)
{
    write_json_file(path, text_printf("[%s", numbered_events(0, count)));
}

void append_text(const char *path, const char *text)
{
    append_bytes(path, text, strlen(text));
}

void set_file_time(const char *path, int64_t ns)
{
    struct timespec time = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0), 0);
}
