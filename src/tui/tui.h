#pragma once

#include <proftop/loader/loader.h>

struct viewer_options {
    struct loader_options loading;
    const char *window; /* to open on; optional */
    const int64_t *ranks;
    size_t rank_count;
};

/* Runs the viewer on the terminal until it is quit, and returns the exit status. */
int tui_run(const struct viewer_options *options, bool has_utf8);
