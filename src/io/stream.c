#include <proftop/io/stream.h>

#include <string.h>

size_t stream_read(struct stream *stream, char *out, size_t size)
{
    size_t done = MIN(size, stream->peeked_count);
    memcpy(out, stream->peeked, done);
    stream->peeked_count -= done;
    memmove(stream->peeked, stream->peeked + done, stream->peeked_count);

    stream->state = STREAM_FLOWING;
    while (done < size && stream->state == STREAM_FLOWING)
        done += stream->pull(stream, out + done, size - done);
    return done;
}

bool stream_peek(struct stream *stream)
{
    char head[sizeof stream->peeked] = {0};
    size_t count = stream_read(stream, head, sizeof head);
    memcpy(stream->peeked, head, sizeof head);
    stream->peeked_count = count;
    return stream->state != STREAM_STALLED;
}

atom stream_problem(const struct stream *stream)
{
    atom problem = NO_ATOM;
    for (; stream; stream = stream->inner)
        if (stream->problem)
            problem = stream->problem;
    return problem;
}

void stream_close(struct stream *stream)
{
    while (stream) {
        struct stream *inner = stream->inner;
        stream->destroy(stream);
        stream = inner;
    }
}
