#include "expansion.h"

#include <proftop/base/limits.h>

struct limited {
    struct stream stream;
    const atomic_uint_least64_t *packed;
    atomic_uint_least64_t *unpacked;
};

static size_t pull(struct stream *stream, char *out, size_t size)
{
    struct limited *self = (struct limited *)stream;
    if (*self->unpacked > FREE_EXPANSION && *self->unpacked / GREATEST_EXPANSION > *self->packed) {
        stream->problem = atom_printf(
            "it unpacks to over %d times its size, which is past the limit; unpack it first",
            GREATEST_EXPANSION);
        stream->state = STREAM_ENDED;
        return 0;
    }
    size_t got = stream_read(stream->inner, out, size);
    *self->unpacked += got;
    stream->state = stream->inner->state;
    return got;
}

static void destroy(struct stream *stream)
{
    free(stream);
}

struct stream *limit_expansion(struct stream *inner, const atomic_uint_least64_t *packed,
                               atomic_uint_least64_t *unpacked)
{
    struct limited *self = allocate(1, sizeof *self);
    *self = (struct limited){{.pull = pull, .destroy = destroy, .inner = inner}, packed, unpacked};
    return &self->stream;
}
