/* Made-up Chrome traces, with the truth about them. */
#pragma once

#include "random.h"

#include <proftop/base/buffer.h>
#include <proftop/base/span.h>
#include <proftop/base/vector.h>

enum { RANDOM_NAMES = 12, RANDOM_STREAMS = 3 };

struct true_slice {
    struct span span;
    int name, thread;
    bool on_device;
    int parent, launcher; /* indexes, or -1 */
};

typedef VECTOR(struct true_slice) true_slices;

/* Nested host slices on three threads, some of which launch kernels. Parents come first. */
true_slices random_slices(struct random *random, size_t count);
/* Names from 8 up are collectives on a device. */
const char *true_name(const struct true_slice *slice);
/* In shuffled order, with awkward args. */
void write_trace(struct random *random, const true_slices *slices, bool minified,
                 struct buffer *out);
/* Overwrites and deletes a few bytes. */
void damage(struct random *random, struct buffer *text, int count);
