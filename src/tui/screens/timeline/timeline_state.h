/* The timeline's state, and what its files share. */
#pragma once

#include "../../panes/axis.h"
#include "../../viewer.h"
#include "timeline.h"

#include <proftop/model/causes.h>

#include <assert.h>

enum row_kind {
    ROW_NONE,
    ROW_DEVICE,
    ROW_OTHER_DEVICES,
    ROW_HEADING,
    ROW_METRIC,
    ROW_SCALAR,
    ROW_LANE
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

/* The pane that shows all that is known of the selected slice. */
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
        const struct tile *tile;
        uint64_t version; /* of the viewer, for as long as which `tile` is valid */
        size_t next;
        int64_t whole_ns;
        struct phrase title;
    } path_tour;
};

static inline struct timeline *timeline_of(const struct viewer *viewer)
{
    return viewer_state_of(viewer, &timeline_screen);
}

/* rows.c */

/* Builds the rows again if what they are of has changed. There is always at least one. */
void rows_settle(struct viewer *viewer, int sparkline_room);
struct row_id lane_row_id(const struct run *run, const struct run_lane *lane);
/* Opens what hides the lane. */
void rows_unfold_to(struct viewer *viewer, const struct run_lane *lane);
/* These act on the selected row, or say why they cannot. */
void rows_toggle_fold(struct viewer *viewer);
void rows_toggle_pin(struct viewer *viewer);
/* "GPU 0", or "r3 GPU 0" where there are several workers. */
struct phrase device_label(const struct run *run, struct device device);

static inline const struct row *selected_row(const struct timeline *timeline)
{
    assert((size_t)timeline->selected_index < timeline->rows.count);
    return &timeline->rows.items[timeline->selected_index];
}

/* layout.c */

/* The most lines that sparklines may take. */
int sparkline_room(const struct viewer *viewer);
struct timeline_layout timeline_lay_out(const struct viewer *viewer, struct rect area);

/* selection.c */

/* The picked slice, or else the one under the cursor in the selected row; or NO_SLICE. */
struct slice_ref selected_slice(const struct viewer *viewer);
/* As timeline_reveal, but it leaves the history alone. */
void timeline_select(struct viewer *viewer, struct slice_ref slice);
/* Returns false for an action that is not about slices. */
bool selection_act(struct viewer *viewer, enum action action);
/* Call once the slices that a pending search waits for have been read. */
void resume_search(struct viewer *viewer);

/* sparklines.c */

void draw_device_row(const struct viewer *viewer, const struct row *row, struct canvas *canvas,
                     struct strip strip);
void draw_scalar_row(const struct viewer *viewer, const struct row *row, struct canvas *canvas,
                     struct strip strip);
void draw_metric_row(const struct viewer *viewer, const struct row *row, struct canvas *canvas,
                     struct strip strip);
/* Of those that are folded into one row. */
struct device least_busy_device(const struct viewer *viewer);

/* lanes.c */

void draw_lane_row(const struct viewer *viewer, const struct row *row, struct slice_ref selected,
                   struct canvas *canvas, struct strip strip);

/* figures.c */

/* The window's device use and key metrics. */
void draw_figures(const struct viewer *viewer, struct canvas *canvas, struct rect area);
/* What is under the cursor in the selected row. */
void draw_status(const struct viewer *viewer, struct pen pen);

/* inspector.c */

/* Asks for the args of a newly selected slice. */
void inspector_settle(struct viewer *viewer);
void inspector_draw(struct viewer *viewer, struct canvas *canvas, struct rect area);
/* Returns false for an action that is no move in a list. */
bool inspector_scroll(struct viewer *viewer, enum action action);
/* The op around the launch of a piece of device work. */
struct slice_ref launching_op(struct slice_ref slice);
