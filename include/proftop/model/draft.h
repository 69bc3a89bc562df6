/* What a reader has seen so far, in file order. Sealing turns a draft into a segment.
 * Its "series" are its scalars and periodic counters, which lie outside any capture. */
#pragma once

#include <proftop/base/map.h>
#include <proftop/model/counter.h>
#include <proftop/model/op.h>
#include <proftop/model/scalars.h>
#include <proftop/model/track.h>

/* A slice's `where` is its offset in the file, with flags above. */
#define WHERE_OFFSET ((UINT64_C(1) << 56) - 1)
#define WHERE_UNFINISHED (UINT64_C(1) << 56)
#define WHERE_MERGED (UINT64_C(1) << 57)     /* counted as part of its parent */
#define WHERE_OVERLAPPED (UINT64_C(1) << 58) /* it starts before an earlier sibling ends */
#define WHERE_OPENS (UINT64_C(1) << 59)      /* edges only */
#define WHERE_HAS_ARGS (UINT64_C(1) << 60)   /* edges only */

/* The beginning or end of a slice that was written as two events. */
struct edge {
    uint64_t key; /* an end closes the newest open beginning with its key */
    int64_t time;
    uint64_t where;
    uint32_t op, track; /* an end's op, unless NO_INDEX, makes it prefer a beginning of that op */
};

/* A launch and the device work that it started share an id. */
struct correlation {
    int64_t id;
    uint32_t slice;
};

enum flow_stage { FLOW_START, FLOW_STEP, FLOW_FINISH };

struct flow_point {
    uint64_t key;
    int64_t time;
    uint32_t track;
    uint32_t slice; /* NO_INDEX to bind by time */
    enum flow_stage stage;
    bool binds_to_next; /* and not to the slice that is open */
};

struct slice_size {
    uint32_t slice;
    int64_t bytes;
};

typedef VECTOR(struct op) op_list;
typedef VECTOR(struct track) track_list;
typedef VECTOR(struct counter) counter_list;
typedef VECTOR(struct correlation) correlation_list;

struct draft {
    op_list ops;
    track_list tracks;
    counter_list counters;
    scalar_log_list scalars;
    int64_t restart_step; /* drops points of earlier segments and files; or NO_RESTART */

    size_t count, capacity;
    int64_t *start, *end;
    uint64_t *where;
    uint32_t *op, *track;

    VECTOR(struct edge) edges;
    correlation_list launches, launched;
    VECTOR(struct flow_point) flow_points;
    VECTOR(struct slice_size) sizes;

    bool has_spare_thread; /* for sealing */
    atom step_name;        /* of the op that is to mark steps in place of the producer's markers */
    struct span times;     /* of all but series, both ends included */
    struct span recording; /* as the producer states it, or NO_SPAN */
    struct span continues; /* where it meets the segments before and after it, or NO_SPAN */
};

void draft_init(struct draft *draft);
uint32_t draft_add_slice(struct draft *draft, uint32_t track, uint32_t op, struct span span,
                         uint64_t where);
void draft_add_edge(struct draft *draft, struct edge edge);
void draft_add_reading(struct draft *draft, uint32_t counter, struct reading reading);
bool draft_has_timeline(const struct draft *draft);
size_t draft_series_size(const struct draft *draft);
void draft_copy(struct draft *copy, const struct draft *draft);
void draft_free(struct draft *draft);

/* Links cannot cross segments, and a device's work trails its launches. */
bool draft_can_split(const struct draft *draft);
void draft_take_series(struct draft *draft, struct draft *taken);
/* Moves all but series that starts before `time` to `earlier`. No slice may be open at that time.
 */
void draft_split(struct draft *draft, int64_t time, struct draft *earlier);
/* The same for all times, with unrecorded time after it. It must have no links. */
void draft_take_timeline(struct draft *draft, struct draft *taken);

/* About what its timeline takes while it is sealed. */
uint64_t draft_sealed_bytes(const struct draft *draft);
/* Drops what lies outside `kept`, but leaves `times` alone. NO_SPAN keeps the steps and no more. */
void draft_thin(struct draft *draft, struct span kept);
