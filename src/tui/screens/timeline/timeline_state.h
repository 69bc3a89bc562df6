/* What the timeline's files share. */
#pragma once

#include "../../viewer.h"

/* rows.c */
void rows_settle(struct viewer *viewer, int sparkline_room);
struct row_id lane_row_id(const struct run *run, const struct run_lane *lane);
/* Opens what hides the lane. */
void rows_unfold_to(struct viewer *viewer, const struct run_lane *lane);
void rows_toggle_fold(struct viewer *viewer);
void rows_toggle_pin(struct viewer *viewer);
/* "GPU 0", or "r3 GPU 0" where there are several workers. */
struct phrase device_label(const struct run *run, struct device device);

static inline const struct row *selected_row(const struct timeline *timeline)
{
    return &timeline->rows.items[timeline->selected_index];
}

/* layout.c */
int sparkline_room(const struct viewer *viewer);
struct timeline_layout timeline_lay_out(const struct viewer *viewer, struct rect area);

/* selection.c */
struct slice_ref selected_slice(const struct viewer *viewer);
bool selection_act(struct viewer *viewer, enum action action);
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
void draw_figures(const struct viewer *viewer, struct canvas *canvas, struct rect area);
void draw_status(const struct viewer *viewer, struct pen pen);

/* inspector.c */
void inspector_settle(struct viewer *viewer);
void inspector_draw(struct viewer *viewer, struct canvas *canvas, struct rect area);
bool inspector_scroll(struct viewer *viewer, enum action action);
/* The op around the launch of a piece of device work. */
struct slice_ref launching_op(struct slice_ref slice);
