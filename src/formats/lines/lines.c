#include "lines.h"

#include <proftop/base/limits.h>
#include <proftop/base/text.h>

#include <string.h>

static void take(struct line_reader *self, char *line, bool is_whole)
{
    uint64_t offset = self->offset + (uint64_t)(line - self->pending.data);
    line += !offset && starts_with(line, "\xef\xbb\xbf") ? 3 : 0;
    if (!self->is_skipping && line[strspn(line, " \t,;")])
        self->take_line(self, line, offset, is_whole);
    self->is_skipping = false;
}

/* A crash can leave NULs where text was to be, so those end a line too. */
void lines_feed(struct reader *reader, const struct buffer *block, const void *prescan)
{
    struct line_reader *self = (struct line_reader *)reader;
    (void)prescan;
    buffer_append(&self->pending, block->data, block->length);
    char *line = self->pending.data, *end = line + self->pending.length;
    for (char *stop; (stop = line + strcspn(line, "\r\n")) < end; line = stop + 1) {
        bool is_whole = *stop;
        *stop = '\0';
        take(self, line, is_whole);
        if (!is_whole && !self->is_in_gap)
            reader_lose(reader, self->offset + (uint64_t)(stop - self->pending.data), NUL_GAP);
        self->is_in_gap = !is_whole;
        while (!is_whole && stop + 1 < end && !stop[1])
            stop++;
    }
    if (end - line > LONGEST_LINE) {
        if (!self->is_skipping)
            reader_lose(reader, self->offset + (uint64_t)(line - self->pending.data),
                        "a line of over 1 MiB was skipped");
        self->is_skipping = true;
        line = end;
    }
    self->offset += (uint64_t)(line - self->pending.data);
    buffer_drop_front(&self->pending, (size_t)(line - self->pending.data));
}

enum reader_place lines_place(const struct reader *reader)
{
    return ((const struct line_reader *)reader)->pending.length ? INSIDE_A_RECORD : BETWEEN_RECORDS;
}

void lines_finish(struct reader *reader)
{
    struct line_reader *self = (struct line_reader *)reader;
    if (self->pending.length)
        take(self, self->pending.data, false);
}

void lines_destroy(struct reader *reader)
{
    buffer_free(&((struct line_reader *)reader)->pending);
    reader_destroy(reader);
}
