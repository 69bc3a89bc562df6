/* What one reading of an oversize file tells the next: where its steps are, and how far device work
 * trails its launches. A window's figures are right only if both ends of each launch are kept. */
#pragma once

#include <proftop/model/run.h>

/* The launches whose ids lie in one range, and the work that they started. */
struct launch_batch {
    int64_t number; /* the ids' high bits */
    struct span launches, work;
};

/* Its size is bounded whatever the file's. A zeroed one is empty. */
struct launch_lags {
    VECTOR(struct launch_batch) batches;
    struct map index; /* of the batches, by number */
    int id_shift;     /* a batch has 2 to this power of ids */
};

/* Call before the draft is thinned. A launch and its work may be noted in either order, and noting
 * one twice changes nothing. */
void launch_lags_note(struct launch_lags *lags, const struct draft *draft);
void launch_lags_free(struct launch_lags *lags);

/* In the file's own times. A zeroed one is empty. */
struct outline {
    VECTOR(struct span) steps;
    VECTOR(struct launch_batch) batches;
    int64_t stated_lag_ns;
};

/* What is kept of a file for one window, in the file's own times. */
struct clip {
    struct span kept;  /* empty for the whole file */
    struct span exact; /* the part of that in which nothing is cut off from its launch or work */
    int64_t earlier_steps; /* that end before what is kept */
};

struct outline outline_of(const struct run_file *file, const struct launch_lags *lags);
/* Its exact part holds the window and every step that the window touches. */
struct clip outline_clip_for(const struct outline *outline, struct span window);
void outline_free(struct outline *outline);
