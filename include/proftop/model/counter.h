/* A series of readings, each of which holds until the next. */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/span.h>
#include <proftop/base/vector.h>
#include <proftop/model/peak_index.h>

struct reading {
    int64_t time;
    double value; /* NaN for unknown */
};

struct counter {
    atom name;
    int64_t process;
    bool in_bytes;
    bool accumulates; /* the readings are changes, which sealing adds up */
    VECTOR(struct reading) readings;
    double lowest, highest;
    struct peak_index peaks;
};

void counter_seal(struct counter *counter);
/* The highest value that holds at any time in `window`; NaN when none is known. */
double counter_peak(const struct counter *counter, struct span window);
void counter_free(struct counter *counter);
