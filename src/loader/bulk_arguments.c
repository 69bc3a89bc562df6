/* The args of many slices, in one pass through their file. */
#include "loading.h"

#include <string.h>

enum { STRIDE = 1 << 18 };

/* A reader of args reads past its event, so what it took has to be there for the next. */
struct rewindable {
    struct stream stream;
    struct buffer kept;
    uint64_t kept_from, position;
};

static size_t pull(struct stream *stream, char *out, size_t size)
{
    struct rewindable *self = (struct rewindable *)stream;
    struct buffer *kept = &self->kept;
    while (self->position >= self->kept_from + kept->length &&
           stream->inner->state == STREAM_FLOWING)
        buffer_resize(kept,
                      kept->length + stream_read(stream->inner, buffer_room(kept, STRIDE), STRIDE));
    size_t at = MIN(self->position - self->kept_from, kept->length);
    size = MIN(size, kept->length - at);
    memcpy(out, buffer_text(kept) + at, size);
    self->position += size;
    stream->state = size ? STREAM_FLOWING : STREAM_ENDED;
    return size;
}

/* No later event starts before `offset`. */
static void forget_before(struct rewindable *self, uint64_t offset)
{
    while (offset - self->kept_from >= STRIDE && self->kept.length) {
        size_t dropped = MIN(offset - self->kept_from, self->kept.length);
        buffer_drop_front(&self->kept, dropped);
        self->position = self->kept_from += dropped;
        if (!self->kept.length)
            pull(&self->stream, &(char){0}, 1);
    }
}

bool loader_each_arguments(struct loader *loader, const struct run *run, const struct part *part,
                           const uint32_t *slices, size_t count,
                           void (*take)(void *context, size_t index,
                                        const argument_list *arguments),
                           void *context, struct error *error)
{
    struct buffer notes = {0};
    pthread_mutex_lock(&loader->lock);
    const struct entry *entry = loader->entries.items[run->files.items[part->file].id];
    struct source *source = entry->source ? source_retain(entry->source) : NULL;
    const struct format *format = entry->format;
    buffer_append(&notes, entry->argument_notes.data, entry->argument_notes.length);
    pthread_mutex_unlock(&loader->lock);

    struct rewindable text = {
        {.pull = pull}, .kept_from = count ? part->detail->where[slices[0]] & WHERE_OFFSET : 0};
    bool has_arguments = count && format->read_arguments;
    if (has_arguments && source)
        text.stream.inner = source_reopen_at(source, text.kept_from, &loader->cancel, error);
    bool done = !has_arguments || text.stream.inner || (!source && fail(error, "the file is gone"));
    for (size_t i = 0; done && i < count; i++) {
        uint64_t where = part->detail->where[slices[i]];
        uint64_t offsets[] = {
            where & WHERE_OFFSET,
            (uint64_t)rare_facts_get(&part->detail->rare, RARE_END_OFFSET, where, -1)};
        argument_list arguments = {0};
        if (has_arguments)
            forget_before(&text, offsets[0]);
        for (int end = 0; has_arguments && done && end < 2 && offsets[end] != NO_OFFSET &&
                          offsets[end] >= text.kept_from;
             end++) {
            text.position = offsets[end];
            done = format->read_arguments(
                &(struct argument_query){&text.stream, offsets[end], &notes}, &arguments, error);
        }
        take(context, i, &arguments);
        arguments_free(&arguments);
    }
    done = done && (!has_arguments || source_is_intact(source, error));
    stream_close(text.stream.inner);
    buffer_free(&text.kept);
    buffer_free(&notes);
    source_release(source);
    return done;
}
