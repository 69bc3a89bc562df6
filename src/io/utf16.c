#include <proftop/io/stream.h>

#include <proftop/base/text.h>

#include <string.h>

enum { CHUNK_BYTES = 1 << 16 };

struct utf16 {
    struct stream stream;
    bool big_endian;
    struct buffer units, text;
    size_t text_given;
};

static uint32_t unit_at(const struct utf16 *self, size_t offset)
{
    const uint8_t *bytes = (const uint8_t *)self->units.data + offset;
    return (uint32_t)bytes[!self->big_endian] << 8 | bytes[self->big_endian];
}

/* Leaves a half unit, or half of a surrogate pair, for the next chunk. */
static void transcode(struct utf16 *self)
{
    size_t at = 0;
    for (; at + 2 <= self->units.length; at += 2) {
        uint32_t code = unit_at(self, at);
        if ((code & 0xfc00) == 0xd800) {
            if (at + 4 > self->units.length)
                break;
            if ((unit_at(self, at + 2) & 0xfc00) == 0xdc00) {
                at += 2;
                code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(self, at) & 0x3ff));
            }
        }
        utf8_append(&self->text, (code & ~0x7ffU) == 0xd800 ? REPLACEMENT_CHARACTER : code);
    }
    buffer_drop_front(&self->units, at);
}

static size_t pull(struct stream *stream, char *out, size_t size)
{
    struct utf16 *self = (struct utf16 *)stream;
    while (self->text_given == self->text.length) {
        size_t got =
            stream_read(stream->inner, buffer_room(&self->units, CHUNK_BYTES), CHUNK_BYTES);
        buffer_resize(&self->units, self->units.length + got);
        if (!got) {
            stream->state = stream->inner->state;
            return 0;
        }
        buffer_resize(&self->text, 0);
        self->text_given = 0;
        transcode(self);
    }
    size = MIN(size, self->text.length - self->text_given);
    memcpy(out, self->text.data + self->text_given, size);
    self->text_given += size;
    return size;
}

static void destroy(struct stream *stream)
{
    struct utf16 *self = (struct utf16 *)stream;
    buffer_free(&self->units);
    buffer_free(&self->text);
    free(self);
}

struct stream *utf16_stream(struct stream *inner, bool big_endian)
{
    struct utf16 *self = allocate_zeroed(1, sizeof *self);
    self->stream = (struct stream){.pull = pull, .destroy = destroy, .inner = inner};
    self->big_endian = big_endian;
    return &self->stream;
}
