/* One input, a file or a pipe, whose text can be read from the start or again from any offset.
 * Offsets count the text, after inflating and transcoding. */
#pragma once

#include <proftop/base/error.h>
#include <proftop/io/gzip.h>

#include <stdatomic.h>

struct source_options {
    bool rereadable;                 /* keep gzip checkpoints, and what a pipe delivers */
    const struct inflater *inflater; /* NULL for the fastest */
    uint64_t checkpoint_spacing;     /* 0 for the default */
};

struct source;

/* "-" is standard input. Nothing is opened yet. */
struct source *source_create(const char *path, const struct source_options *options);
void source_destroy(struct source *source);

/* One stream at a time may be open this way. It gives up on a silent pipe once `cancel` is set. */
struct stream *source_open(struct source *source, const atomic_bool *cancel, struct error *error);
/* Safe from any thread once source_open has returned. Fails if the file has changed since. */
struct stream *source_reopen_at(struct source *source, uint64_t offset, const atomic_bool *cancel,
                                struct error *error);
bool source_is_unchanged(struct source *source, struct error *error);

/* Whether the text is the file's own bytes, so that several threads can read it at once. */
bool source_is_plain_file(const struct source *source);
size_t source_read_plain(struct stream *stream, uint64_t offset, char *out, size_t size,
                         atom *problem);

bool source_can_reread(const struct source *source);
/* Bytes taken from the disk or pipe since source_open. */
uint64_t source_progress(const struct source *source);
