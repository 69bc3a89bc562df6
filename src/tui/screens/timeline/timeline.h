/* Screen 1: sparklines and tracks above, the op table or a slice's details below. */
#pragma once

#include "../../drawing/widgets.h"
#include "../../panes/axis.h"

#include <proftop/analysis/metrics.h>
#include <proftop/analysis/scalars.h>
#include <proftop/analysis/search.h>
#include <proftop/loader/loader.h>
#include <proftop/model/causes.h>

enum row_kind {
    ROW_NONE,
    ROW_DEVICE,
    ROW_OTHER_DEVICES,
    ROW_HEADING,
    ROW_METRIC,
    ROW_SCALAR,
    ROW_LANE
};

/* Names a row across snapshots. Folding and pinning go by the key alone. */
struct row_id {
    struct map_key key;
    uint32_t depth;
};

struct row {
    enum row_kind kind;
    struct row_id id;
    atom label;
    bool can_fold, folded, pinned;
    union {
        struct device device;
        const struct metric *metric;
        const struct scalar_series *scalar;
        struct run_lane lane;
    };
};

typedef VECTOR(struct row) row_list;

struct timeline_layout {
    struct rect finding, minimap, ruler, sparklines, pinned, tracks, status, divider, lower,
        figures;
};

struct inspector {
    bool open;
    struct slice_ref slice; /* whose args were asked for */
    bool has_arguments;
    struct fetched_arguments arguments;
    int first_line;
};

struct timeline {
    /* Sparklines, then pinned tracks, then the rows that scroll. */
    row_list rows;
    row_list spilled; /* sparklines with no room at the top, which go last */
    int sparkline_count, pinned_count;
    VECTOR(struct device) other_devices;
    struct map folds, pins;
    uint64_t rows_version; /* with the next two, what the rows were built for */
    struct span rows_span;
    int sparkline_room;

    struct timeline_layout layout;
    struct minimap minimap;
    struct row_id selected;
    int selected_index, first_scrolled;
    bool lower_has_focus;
    struct slice_ref picked; /* when chosen exactly, and not by being under the cursor */
    struct inspector inspector;

    struct pattern *search;
    int pending_search; /* its direction, while slices are being read again */
    int64_t search_origin;
    struct gap_tour {
        struct device device;
        struct span window, gap;
        int count;
    } gap_tour;
    struct path_tour {
        path_stage_list stages;
        const struct part *part;
        uint64_t version; /* of the viewer, for as long as which `part` is valid */
        size_t next;
        int64_t whole_ns;
        struct phrase title;
    } path_tour;
};

/* Brings a slice's row on screen, and selects it. The first can be undone. */
void timeline_reveal(struct viewer *viewer, struct slice_ref slice);
void timeline_select(struct viewer *viewer, struct slice_ref slice);
void follow_critical_path(struct viewer *viewer);
/* For other screens, by a metric's key or a scalar's run and tag. */
bool timeline_has_pinned(const struct timeline *timeline, struct map_key key);
void timeline_pin(struct timeline *timeline, struct map_key key, bool pinned);
void timeline_carry_over(struct timeline *timeline, const struct run *later);
/* Returns whether anything that it waited for has come. */
bool timeline_poll(struct viewer *viewer);
void timeline_free(struct timeline *timeline);
