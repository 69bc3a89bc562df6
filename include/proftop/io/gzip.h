/* Inflating gzip, with checkpoints from which to read again without starting over. */
#pragma once

#include <proftop/base/vector.h>
#include <proftop/io/stream.h>

#include <pthread.h>

struct inflate_window {
    char *in, *out;
    size_t in_left, out_left;
};

enum inflate_result { INFLATE_GOING, INFLATE_MEMBER_ENDED, INFLATE_CORRUPT };

/* One library's way to inflate one gzip member. */
struct inflater {
    void *(*create)(void);
    void *(*copy)(void *state);
    enum inflate_result (*run)(void *state, struct inflate_window *window);
    void (*destroy)(void *state);
};

extern const struct inflater zlib_inflater;
/* ISA-L where the build found it, else zlib. */
const struct inflater *fastest_inflater(void);

struct gzip_checkpoint {
    uint64_t packed_offset, text_offset;
    void *state;
};

/* Filled by one stream while others read from it. */
struct gzip_index {
    const struct inflater *inflater;
    uint64_t spacing; /* bytes of text between checkpoints; 0 keeps none */
    pthread_mutex_t lock;
    VECTOR(struct gzip_checkpoint) checkpoints;
};

void gzip_index_init(struct gzip_index *index, const struct inflater *inflater, uint64_t spacing);
void gzip_index_free(struct gzip_index *index);
/* The last checkpoint at or before `text_offset`; all zero for the start of the file. */
struct gzip_checkpoint gzip_index_find(struct gzip_index *index, uint64_t text_offset);

/* Takes over `inner`, which must stand at `from.packed_offset`. Joined members are one text. */
struct stream *gzip_stream(struct stream *inner, struct gzip_index *index,
                           struct gzip_checkpoint from);
