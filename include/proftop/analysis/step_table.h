/* A row per worker and step, and what is usual among them. */
#pragma once

#include <proftop/model/run.h>

enum step_mark { STEP_USUAL, STEP_OUTLIER, STEP_WARM_UP, STEP_PARTIAL };

struct step_row {
    struct step step; /* on the run clock */
    uint32_t worker, capture;
    bool has_devices;
    enum step_mark mark;
    int64_t length_ns; /* the marker's; or the paced length, where the host runs ahead */
};

struct step_table {
    VECTOR(struct step_row) rows; /* by worker, then by time */
    bool has_markers;             /* else each row is a whole capture */
};

/* Of the steps that overlap the window. Marks go by all of a worker's steps. */
struct step_table step_table_of(const struct run *run, struct scope scope);
void step_table_free(struct step_table *table);
const char *step_mark_name(enum step_mark mark);

/* Of training steps, without warm-up and partial ones unless there are no others. */
struct step_summary {
    size_t count;
    bool has_devices;
    int64_t median_ns, shortest_ns, longest_ns;
    int64_t paced_ns, parts[STEP_PARTS], input_ns, starved_ns, device_ns; /* means */
};

/* `worker` is NO_INDEX for all. */
struct step_summary summarise_steps(const struct step_table *table, uint32_t worker);
/* The summarised step that has the most of that part, or NULL. */
const struct step_row *step_with_most(const struct step_table *table, enum step_part part);
int64_t idle_part_of(const int64_t parts[STEP_PARTS]);
/* Reorders `values`, of which there must be some. */
int64_t median_of(int64_t *values, size_t count);
/* The value at that place in sorted order. Reorders `values`. */
int64_t select_nth(int64_t *values, size_t count, size_t place);
