/* Formats with a record on each line. */
#pragma once

#include "../reader.h"

/* The first member of such a format's reader. */
struct line_reader {
    struct reader reader;
    /* `line` has no line end, and may be changed. `is_whole` is false for a last one without. */
    void (*take_line)(struct line_reader *self, char *line, uint64_t offset, bool is_whole);
    struct buffer pending;
    uint64_t offset;  /* of `pending` */
    bool is_skipping; /* a line that is too long */
    bool is_in_gap;   /* of NUL bytes */
};

/* The block may end anywhere: an unfinished line waits for the next. */
void lines_feed(struct reader *reader, const struct buffer *block, const void *prescan);
enum reader_place lines_place(const struct reader *reader);
void lines_finish(struct reader *reader);
void lines_destroy(struct reader *reader);
