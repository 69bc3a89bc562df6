/* A forward-only supply of bytes. Streams stack: a file, then gzip, then UTF-16. */
#pragma once

#include <proftop/base/atom.h>

#include <stdbool.h>
#include <stddef.h>

enum stream_state {
    STREAM_FLOWING,
    STREAM_STALLED, /* a pipe has nothing yet */
    STREAM_ENDED,   /* for now: reading again picks up what a growing file has gained */
};

struct stream {
    /* Returns 0 only after setting `state` to stalled or ended. */
    size_t (*pull)(struct stream *stream, char *out, size_t size);
    void (*destroy)(struct stream *stream);
    struct stream *inner;
    enum stream_state state;
    atom problem; /* why it ended badly */
    char peeked[4];
    size_t peeked_count;
};

/* Returns less than `size` only when the stream has stalled or ended. */
size_t stream_read(struct stream *stream, char *out, size_t size);
/* Tries to fill `peeked` without consuming it. False when the stream stalled first. */
bool stream_peek(struct stream *stream);
/* The innermost problem of the stack, or NO_ATOM. */
atom stream_problem(const struct stream *stream);
/* Destroys the whole stack. `stream` may be NULL. */
void stream_close(struct stream *stream);

/* Takes over `inner`, and gives its text as UTF-8. */
struct stream *utf16_stream(struct stream *inner, bool big_endian);
