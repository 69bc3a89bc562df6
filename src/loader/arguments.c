/* A slice's args, which stay in the file until someone asks. */
#include "loading.h"

void loader_request_arguments(struct loader *loader, const struct part *part, uint32_t slice)
{
    struct argument_request *request = &loader->arguments;
    uint64_t where = part->detail->where[slice];
    pthread_mutex_lock(&loader->lock);
    request->file = part->file;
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

static bool read_at(struct source *source, const struct format *format, uint64_t offset,
                    const atomic_bool *cancel, struct fetched_arguments *fetched)
{
    struct stream *stream = source_reopen_at(source, offset, cancel, &fetched->error);
    bool done = stream && format->read_arguments(stream, &fetched->list, &fetched->error);
    stream_close(stream);
    return done && source_is_unchanged(source, &fetched->error);
}

void fetch_arguments(struct loader *loader)
{
    struct argument_request *request = &loader->arguments;
    struct source *source = loader->entries.items[request->file].source;
    const struct format *format = loader->entries.items[request->file].format;
    uint64_t begin = request->offsets[0], end = request->offsets[1];
    request->waiting = false;
    request->cancel = false;
    request->running = true;
    pthread_mutex_unlock(&loader->lock);

    struct fetched_arguments fetched = {0};
    if (!read_at(source, format, begin, &request->cancel, &fetched) ||
        (end != NO_OFFSET && !read_at(source, format, end, &request->cancel, &fetched)))
        arguments_free(&fetched.list);

    pthread_mutex_lock(&loader->lock);
    arguments_free(&request->answer.list);
    request->answer = fetched;
    request->answered = !request->waiting;
    request->running = false;
    wake_listener(loader);
}
