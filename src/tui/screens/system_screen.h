/* Screen 5: a chart and the window's figures for each metric, and a heat strip of the cores. */
#pragma once

#include "../drawing/widgets.h"

#include <proftop/analysis/metrics.h>
#include <proftop/base/pattern.h>

struct system_panel {
    const struct metric *metric;
    size_t core_count; /* 0 for a plain chart; else `metric` is the first of that many cores */
    bool is_on;
};

struct system_screen {
    VECTOR(struct system_panel) panels; /* that pass the filter */
    struct map switched;                /* by metric key, whether it is on */
    struct pattern *filter;
    struct map_key selected;
    struct list_position position;
    struct rect area;
    int chart_height;
};

void system_screen_free(struct system_screen *screen);
