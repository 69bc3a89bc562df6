/* The viewer without a terminal. Each key waits until loading is idle, so tests never sleep. */
#pragma once

#include "../../src/tui/viewer.h"
#include "testing.h"

struct viewer *open_viewer_with(const char *path, int width, int height,
                                struct viewer_options options);
struct viewer *open_viewer(const char *path, int width, int height);
/* Key names with spaces between. Returns the screen. */
const char *press(struct viewer *viewer, const char *keys);
/* Presses each character, then Enter. */
const char *type_line(struct viewer *viewer, const char *text);
const char *screen_of(struct viewer *viewer);
/* The first line that holds `part`; there must be one. */
const char *line_with(const char *screen, const char *part);
/* Has the loader poll now, and returns the screen once that is taken in. */
const char *look_again(struct viewer *viewer);
