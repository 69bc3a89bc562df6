/* A slice's args, which stay in the file until someone asks. */
#include "loading.h"

void loader_request_arguments(struct loader *loader, const struct run *run, const struct part *part,
                              uint32_t slice)
{
    struct argument_request *request = &loader->arguments;
    uint64_t where = part->detail->where[slice];
    pthread_mutex_lock(&loader->lock);
    request->entry = loader->entries.items[run->files.items[part->file].id];
    request->offsets[0] = where & WHERE_OFFSET;
    request->offsets[1] = (uint64_t)rare_facts_get(&part->detail->rare, RARE_END_OFFSET, where, -1);
    request->waiting = true;
    request->cancel = true;
    request->answered = false;
    pthread_cond_signal(&loader->work_came);
    pthread_mutex_unlock(&loader->lock);
}

bool loader_take_arguments(struct loader *loader, struct fetched_arguments *fetched)
{
    struct argument_request *request = &loader->arguments;
    pthread_mutex_lock(&loader->lock);
    bool answered = request->answered;
    if (answered) {
        *fetched = request->answer;
        request->answer = (struct fetched_arguments){0};
        request->answered = false;
    }
    pthread_mutex_unlock(&loader->lock);
    return answered;
}

struct fetch {
    struct source *source; /* NULL once the file is gone */
    const struct format *format;
    struct buffer notes;
    const atomic_bool *cancel;
};

static bool read_at(const struct fetch *fetch, uint64_t offset, struct fetched_arguments *fetched)
{
    if (offset == NO_OFFSET || !fetch->format->read_arguments)
        return true;
    if (!fetch->source)
        return fail(&fetched->error, "the file is gone");
    struct stream *stream = source_reopen_at(fetch->source, offset, fetch->cancel, &fetched->error);
    bool done = stream && fetch->format->read_arguments(
                              &(struct argument_query){stream, offset, &fetch->notes},
                              &fetched->list, &fetched->error);
    stream_close(stream);
    return done && source_is_intact(fetch->source, &fetched->error);
}

void fetch_arguments(struct loader *loader)
{
    struct argument_request *request = &loader->arguments;
    const struct entry *entry = request->entry;
    struct fetch fetch = {entry->source ? source_retain(entry->source) : NULL, entry->format,
                          .cancel = &request->cancel};
    uint64_t begin = request->offsets[0], end = request->offsets[1];
    buffer_append(&fetch.notes, entry->argument_notes.data, entry->argument_notes.length);
    request->waiting = false;
    request->cancel = false;
    request->running = true;
    pthread_mutex_unlock(&loader->lock);

    struct fetched_arguments fetched = {0};
    if (!read_at(&fetch, begin, &fetched) || !read_at(&fetch, end, &fetched))
        arguments_free(&fetched.list);
    source_release(fetch.source);
    buffer_free(&fetch.notes);

    pthread_mutex_lock(&loader->lock);
    arguments_free(&request->answer.list);
    request->answer = fetched;
    request->answered = !request->waiting;
    request->running = false;
    wake_listener(loader);
}
