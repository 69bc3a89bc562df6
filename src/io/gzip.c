#include <proftop/io/gzip.h>

#include <string.h>

enum { INPUT_BYTES = 1 << 16, LONGEST_USUAL_HEADER = 4096 };

struct gzip {
    struct stream stream;
    struct gzip_index *index;
    void *member; /* NULL between members */
    bool corrupt;
    uint64_t packed_offset, text_offset;
    struct inflate_window window;
    char input[INPUT_BYTES];
};

void gzip_index_init(struct gzip_index *index, const struct inflater *inflater, uint64_t spacing)
{
    *index = (struct gzip_index){.inflater = inflater, .spacing = spacing};
    pthread_mutex_init(&index->lock, NULL);
}

void gzip_index_free(struct gzip_index *index)
{
    vector_each (checkpoint, &index->checkpoints)
        index->inflater->destroy(checkpoint->state);
    vector_free(&index->checkpoints);
    pthread_mutex_destroy(&index->lock);
}

struct gzip_checkpoint gzip_index_find(struct gzip_index *index, uint64_t text_offset)
{
    struct gzip_checkpoint found = {0};
    pthread_mutex_lock(&index->lock);
    vector_each (checkpoint, &index->checkpoints)
        if (checkpoint->text_offset <= text_offset)
            found = *checkpoint;
    pthread_mutex_unlock(&index->lock);
    return found;
}

static void save_checkpoint_if_due(struct gzip *self)
{
    struct gzip_index *index = self->index;
    if (!index->spacing)
        return;
    pthread_mutex_lock(&index->lock);
    uint64_t last = index->checkpoints.count ? vector_last(&index->checkpoints)->text_offset : 0;
    if (self->text_offset >= last + index->spacing)
        vector_push(&index->checkpoints,
                    (struct gzip_checkpoint){self->packed_offset, self->text_offset,
                                             index->inflater->copy(self->member)});
    pthread_mutex_unlock(&index->lock);
}

static bool refill(struct gzip *self)
{
    struct inflate_window *window = &self->window;
    memmove(self->input, window->in, window->in_left);
    window->in = self->input;
    size_t got = stream_read(self->stream.inner, self->input + window->in_left,
                             INPUT_BYTES - window->in_left);
    window->in_left += got;
    return got > 0;
}

/* Tapes and some copy tools pad a file with zeros after its last member. */
static bool start_member(struct gzip *self)
{
    struct inflate_window *window = &self->window;
    for (;;) {
        /* ISA-L misreads a header with a file name that arrives in two pieces. */
        bool grew = window->in_left < LONGEST_USUAL_HEADER && refill(self);
        if (window->in_left && *window->in) {
            self->member = self->index->inflater->create();
            return true;
        }
        if (!window->in_left && !grew)
            return false;
        for (; window->in_left && !*window->in; window->in++, window->in_left--)
            self->packed_offset++;
    }
}

static size_t inflate_some(struct gzip *self, char *out, size_t size)
{
    struct inflate_window *window = &self->window;
    size_t in_before = window->in_left;
    window->out = out;
    window->out_left = size;
    enum inflate_result result = self->index->inflater->run(self->member, window);
    self->packed_offset += in_before - window->in_left;
    self->text_offset += size - window->out_left;
    if (result == INFLATE_GOING) {
        save_checkpoint_if_due(self);
    } else {
        self->corrupt = result == INFLATE_CORRUPT;
        self->index->inflater->destroy(self->member);
        self->member = NULL;
    }
    return size - window->out_left;
}

static size_t pull(struct stream *stream, char *out, size_t size)
{
    struct gzip *self = (struct gzip *)stream;
    stream->problem = NO_ATOM;
    while (!self->corrupt && (self->member || start_member(self))) {
        size_t made = inflate_some(self, out, MIN(size, (size_t)1 << 30));
        if (made)
            return made;
        if (self->member && !refill(self))
            break;
    }
    stream->state = self->corrupt ? STREAM_ENDED : stream->inner->state;
    if (self->corrupt)
        stream->problem = atom_from("the gzip data is corrupt; events near here may be wrong, "
                                    "and later ones are lost");
    else if (self->member && stream->state == STREAM_ENDED)
        stream->problem = atom_from("the gzip data is cut off");
    return 0;
}

static void destroy(struct stream *stream)
{
    struct gzip *self = (struct gzip *)stream;
    if (self->member)
        self->index->inflater->destroy(self->member);
    free(self);
}

struct stream *gzip_stream(struct stream *inner, struct gzip_index *index,
                           struct gzip_checkpoint from)
{
    struct gzip *self = allocate_zeroed(1, sizeof *self);
    self->stream = (struct stream){.pull = pull, .destroy = destroy, .inner = inner};
    self->index = index;
    self->member = from.state ? index->inflater->copy(from.state) : NULL;
    self->packed_offset = from.packed_offset;
    self->text_offset = from.text_offset;
    self->window.in = self->input;
    return &self->stream;
}
