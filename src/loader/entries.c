/* The list of files, and what snapshots see of each. */
#include "loading.h"

#include <proftop/base/text.h>

#include <string.h>

static atom folder_below_root(const struct found_file *found)
{
    const char *path = atom_text(found->path);
    size_t end = folder_length(path);
    return end > found->root_length
               ? atom_from_bytes(path + found->root_length, end - found->root_length - 1)
               : atom_from(".");
}

static void name_file(const struct entry *entry, struct run_file *file)
{
    file->id = entry->id;
    file->path = entry->found.path;
    file->folder = folder_below_root(&entry->found);
    file->size = MAX(entry->found.size, source_progress(entry->source));
    if (!file->facts.written_ns)
        file->facts.written_ns = entry->found.modified_ns;
}

struct entry *add_entry(struct loader *loader, struct found_file found, struct source *source)
{
    struct entry *entry = allocate(1, sizeof *entry);
    *entry = (struct entry){(uint32_t)loader->entries.count, .found = found, .source = source,
                            .file.facts.rank = NO_RANK};
    name_file(entry, &entry->file);
    vector_push(&loader->entries, entry);
    return entry;
}

void enqueue(struct loader *loader, struct entry *entry)
{
    entry->queued = true;
    vector_push(&loader->queue, entry);
    pthread_cond_signal(&loader->work_came);
}

/* A job that is at work finds out when it next has something to publish. */
void remove_entry(struct loader *loader, struct entry *entry)
{
    if (!entry || entry->is_gone)
        return;
    entry->is_gone = true;
    if (entry->job && entry->job->is_parked) {
        job_destroy(loader, entry->job);
        entry->job = NULL;
    }
    bool is_archive = entry->listing || entry->file.facts.is_archive;
    for (size_t id = entry->id + 1; is_archive && id < loader->entries.count; id++)
        if (loader->entries.items[id]->archive == entry)
            remove_entry(loader, loader->entries.items[id]);
    remove_entry(loader, entry->replaces);
    run_file_clear(&entry->file);
    buffer_free(&entry->argument_notes);
    source_release(entry->source);
    entry->source = NULL;
    announce_change(loader);
}

void publish(struct loader *loader, struct entry *entry, struct run_file file)
{
    pthread_mutex_lock(&loader->lock);
    if (!entry->is_gone) {
        name_file(entry, &file);
        SWAP(entry->file, file);
        loader->sample_count += entry->was_read && entry->file.facts.is_ambient;
        entry->was_read |= entry->file.status != FILE_PENDING;
        remove_entry(loader, entry->replaces);
        announce_change(loader);
    }
    pthread_mutex_unlock(&loader->lock);
    run_file_clear(&file);
}

void publish_skipped(struct loader *loader, struct entry *entry, atom reason, bool worth_a_warning)
{
    pthread_mutex_lock(&loader->lock);
    struct run_file file = {.status = FILE_SKIPPED,
                            .reason = reason,
                            .facts = facts_from_name(atom_text(entry->found.path))};
    if (worth_a_warning || entry->found.missed)
        warn(&file.warnings, NO_OFFSET, atom_text(atom_printf("skipped: %s", atom_text(reason))));
    pthread_mutex_unlock(&loader->lock);
    publish(loader, entry, file);
}
