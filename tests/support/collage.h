/* A run that is put together by hand, tile by tile, with no files to read. Times are in ns. */
#pragma once

#include "testing.h"

/* Tile N, or series N, comes from file N, unless a test mixes the two. */
struct collage {
    struct run run;
    struct draft draft; /* of the next tile or series */
};

#define ALL_TIME ((struct span){1 - TIME_LIMIT, TIME_LIMIT - 1})

#define assert_span_is(found, from, to) \
    assert_string_equal(collage_span_text(found), collage_span_text((struct span){from, to}))

/* It lasts until the test ends. */
struct collage *collage_new(void);
/* The op's other names default to its `name`. Device work runs on "gpu". */
uint32_t collage_slice(struct collage *collage, int thread, struct op op, int64_t from, int64_t to);
/* An operator on thread 1, and a kernel on stream 7. */
uint32_t collage_op(struct collage *collage, const char *name, int64_t from, int64_t to);
uint32_t collage_kernel(struct collage *collage, const char *name, int64_t from, int64_t to);
/* A launch if `to` is device work, and else a flow. */
void collage_link(struct collage *collage, uint32_t from, uint32_t to);

/* These two seal the draft as a file of its own. */
struct segment *collage_tile(struct collage *collage, uint32_t worker, int64_t offset);
struct segment *collage_series(struct collage *collage, struct run_file file, uint32_t worker,
                               int64_t offset);

/* "3..8" */
const char *collage_span_text(struct span span);
/* These two last until the test ends. */
struct pattern *collage_pattern(const char *text);
const char *collage_text(struct buffer *text);
