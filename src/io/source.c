#include <proftop/io/source.h>

#include <proftop/io/spool.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKPOINT_SPACING = 16 << 20, MOST_GZIP_LAYERS = 4, PIPE_PATIENCE_MS = 100 };

enum encoding { UTF_8, UTF_16_LE, UTF_16_BE };

/* All but `progress` and the contents of the indexes are fixed by the first source_open. */
struct source {
    char *path;
    bool rereadable, opened;
    struct stat as_first_read;
    int pipe; /* -1 for a file */
    struct spool *spool;
    int gzip_layers;
    enum encoding encoding;
    struct gzip_index outer_gzip, inner_gzip;
    atomic_uint_least64_t progress;
};

/* The bottom of a stack. It uses pread and not mmap, since a file can shrink under us. */
struct raw {
    struct stream stream;
    struct source *source;
    int file;
    uint64_t offset;
    bool leading; /* the one stream that takes new bytes from a pipe and counts progress */
};

struct source *source_create(const char *path, const struct source_options *options)
{
    struct source *source = allocate_zeroed(1, sizeof *source);
    const struct inflater *inflater = options->inflater ? options->inflater : fastest_inflater();
    uint64_t spacing =
        options->checkpoint_spacing ? options->checkpoint_spacing : CHECKPOINT_SPACING;
    source->path = duplicate_string(path);
    source->rereadable = options->rereadable;
    source->pipe = -1;
    gzip_index_init(&source->outer_gzip, inflater, options->rereadable ? spacing : 0);
    gzip_index_init(&source->inner_gzip, inflater, 0);
    return source;
}

void source_destroy(struct source *source)
{
    if (source->pipe >= 0)
        close(source->pipe);
    spool_destroy(source->spool);
    gzip_index_free(&source->outer_gzip);
    gzip_index_free(&source->inner_gzip);
    free(source->path);
    free(source);
}

static size_t read_file(struct raw *raw, uint64_t offset, char *out, size_t size, atom *problem)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(raw->file, out + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            *problem = atom_printf("reading failed: %s", strerror(errno));
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

static size_t read_pipe(struct raw *raw, char *out, size_t size)
{
    struct source *source = raw->source;
    size_t kept = source->spool ? spool_read(source->spool, raw->offset, out, size) : 0;
    if (kept || !raw->leading)
        return kept;
    struct pollfd waiting = {.fd = source->pipe, .events = POLLIN};
    bool ready = poll(&waiting, 1, PIPE_PATIENCE_MS) > 0;
    ssize_t got = ready ? read(source->pipe, out, size) : -1;
    if (got < 0 && (!ready || errno == EAGAIN || errno == EINTR))
        raw->stream.state = STREAM_STALLED;
    else if (got < 0)
        raw->stream.problem = atom_printf("reading failed: %s", strerror(errno));
    else if (source->spool)
        spool_append(source->spool, out, (size_t)got);
    return got < 0 ? 0 : (size_t)got;
}

static size_t pull_raw(struct stream *stream, char *out, size_t size)
{
    struct raw *raw = (struct raw *)stream;
    size_t got = raw->file >= 0 ? read_file(raw, raw->offset, out, size, &stream->problem)
                                : read_pipe(raw, out, size);
    if (!got && stream->state == STREAM_FLOWING)
        stream->state = STREAM_ENDED;
    raw->offset += got;
    if (raw->leading)
        raw->source->progress += got;
    return got;
}

static void destroy_raw(struct stream *stream)
{
    struct raw *raw = (struct raw *)stream;
    if (raw->file >= 0)
        close(raw->file);
    free(raw);
}

static struct stream *raw_stream(struct source *source, int file, uint64_t offset, bool leading)
{
    struct raw *raw = allocate(1, sizeof *raw);
    *raw = (struct raw){{.pull = pull_raw, .destroy = destroy_raw}, source, file, offset, leading};
    return &raw->stream;
}

static bool is_as_first_read(const struct source *source, const struct stat *now,
                             struct error *error)
{
    const struct stat *then = &source->as_first_read;
    if (now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
        now->st_size == then->st_size && now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
        now->st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return true;
    return fail(error, "the file has changed since it was read");
}

bool source_is_unchanged(struct source *source, struct error *error)
{
    struct stat now;
    if (source->pipe >= 0)
        return true;
    if (stat(source->path, &now) != 0)
        return fail(error, "%s", strerror(errno));
    return is_as_first_read(source, &now, error);
}

/* Sets `*file` to -1 for a pipe, which stays open with the source. */
static bool open_file(struct source *source, int *file, struct error *error)
{
    struct stat now = {0};
    *file = -1;
    if (source->pipe >= 0)
        return source->spool || fail(error, "a pipe can be read only once");
    bool is_stdin = strcmp(source->path, "-") == 0;
    int opened =
        is_stdin ? dup(STDIN_FILENO) : open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (opened < 0)
        return fail(error, "%s", strerror(errno));
    fstat(opened, &now);
    if (source->opened && !is_as_first_read(source, &now, error)) {
        close(opened);
        return false;
    }
    if (!source->opened)
        source->as_first_read = now;
    if (S_ISREG(now.st_mode) && !is_stdin) {
        *file = opened;
    } else {
        source->pipe = opened;
        source->spool = source->rereadable ? spool_create() : NULL;
    }
    return true;
}

static struct stream *add_gzip(struct source *source, struct stream *stream, int layer)
{
    struct gzip_index *index = layer ? &source->inner_gzip : &source->outer_gzip;
    return gzip_stream(stream, index, (struct gzip_checkpoint){0});
}

static struct stream *add_transcoding(const struct source *source, struct stream *stream)
{
    return source->encoding == UTF_8 ? stream : utf16_stream(stream, source->encoding == UTF_16_BE);
}

/* By the byte order mark, or by the zero beside each ASCII character. */
static enum encoding detect_encoding(const char head[4])
{
    if (memcmp(head, "\xff\xfe", 2) == 0 || (head[0] && !head[1] && head[2] && !head[3]))
        return UTF_16_LE;
    if (memcmp(head, "\xfe\xff", 2) == 0 || (!head[0] && head[1] && !head[2] && head[3]))
        return UTF_16_BE;
    return UTF_8;
}

static struct stream *detect_layers(struct source *source, struct stream *stream,
                                    const atomic_bool *cancel)
{
    for (;;) {
        while (!stream_peek(stream) && !*cancel)
            continue;
        if (memcmp(stream->peeked, "\x1f\x8b", 2) != 0 || source->gzip_layers == MOST_GZIP_LAYERS)
            break;
        stream = add_gzip(source, stream, source->gzip_layers++);
    }
    source->encoding = detect_encoding(stream->peeked);
    source->opened = true;
    return add_transcoding(source, stream);
}

static struct stream *add_known_layers(struct source *source, struct stream *stream)
{
    for (int layer = 0; layer < source->gzip_layers; layer++)
        stream = add_gzip(source, stream, layer);
    return add_transcoding(source, stream);
}

struct stream *source_open(struct source *source, const atomic_bool *cancel, struct error *error)
{
    int file;
    if (!open_file(source, &file, error))
        return NULL;
    source->progress = 0;
    struct stream *raw = raw_stream(source, file, 0, true);
    return source->opened ? add_known_layers(source, raw) : detect_layers(source, raw, cancel);
}

static void skip(struct stream *stream, uint64_t count, const atomic_bool *cancel)
{
    enum { STRIDE = 1 << 18 };
    char *ignored = allocate(STRIDE, 1);
    while (count && !*cancel && stream->state == STREAM_FLOWING)
        count -= stream_read(stream, ignored, MIN(count, (uint64_t)STRIDE));
    free(ignored);
}

struct stream *source_reopen_at(struct source *source, uint64_t offset, const atomic_bool *cancel,
                                struct error *error)
{
    int file;
    if (!open_file(source, &file, error))
        return NULL;
    if (source->encoding == UTF_8 && source->gzip_layers == 0)
        return raw_stream(source, file, offset, false);

    struct gzip_checkpoint from = {0};
    if (source->encoding == UTF_8 && source->gzip_layers == 1)
        from = gzip_index_find(&source->outer_gzip, offset);
    struct stream *stream = raw_stream(source, file, from.packed_offset, false);
    stream = from.state ? gzip_stream(stream, &source->outer_gzip, from)
                        : add_known_layers(source, stream);
    skip(stream, offset - from.text_offset, cancel);
    if (!*cancel)
        return stream;
    stream_close(stream);
    fail(error, "cancelled");
    return NULL;
}

bool source_is_plain_file(const struct source *source)
{
    return source->pipe < 0 && source->gzip_layers == 0 && source->encoding == UTF_8;
}

size_t source_read_plain(struct stream *stream, uint64_t offset, char *out, size_t size,
                         atom *problem)
{
    struct raw *raw = (struct raw *)stream;
    size_t got = read_file(raw, offset, out, size, problem);
    raw->source->progress += got;
    return got;
}

bool source_can_reread(const struct source *source)
{
    return source->pipe < 0 || source->spool;
}

uint64_t source_progress(const struct source *source)
{
    return source->progress;
}
