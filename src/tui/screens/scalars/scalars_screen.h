/* Screen 6: a list of tags, and a chart for each with a line per run. */
#pragma once

#include "../../drawing/widgets.h"

#include <proftop/analysis/scalars.h>
#include <proftop/base/pattern.h>

struct viewer;

struct scalar_chart {
    const struct scalar_series *series; /* one per run, all of one tag */
    size_t count;
};

struct scalars_screen {
    VECTOR(struct scalar_chart) charts; /* that pass the filter */
    struct pattern *filter;
    atom selected_tag;
    struct list_position position;
    bool by_clock, is_logarithmic;
    int smoothing; /* an index */
    struct rect list, grid;
};

/* A capture is too short to chart, so while the view is inside one, this is the whole run. */
struct span charted_span(const struct viewer *viewer);
double smoothing_weight(const struct scalars_screen *screen);
void draw_scalar_chart(const struct viewer *viewer, struct scalar_chart chart,
                       struct canvas *canvas, struct rect area, bool selected);
void scalars_screen_free(struct scalars_screen *screen);
