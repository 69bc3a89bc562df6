/* Ends a stream that unpacks to far more than its input, which would never finish loading. */
#pragma once

#include <proftop/io/stream.h>

#include <stdatomic.h>

/* Takes over `inner`. Streams that share an input add to the same `unpacked`. */
struct stream *limit_expansion(struct stream *inner, const atomic_uint_least64_t *packed,
                               atomic_uint_least64_t *unpacked);
