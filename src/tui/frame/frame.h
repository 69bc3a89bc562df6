/* The lines around every screen. */
#pragma once

#include "../drawing/canvas.h"

struct viewer;

/* 1, or 2 where there is room for the tabs to have their own line. */
int header_height(const struct viewer *viewer);
/* Call after the screen has been drawn, since it shows what the screen's results lack. */
void draw_header(const struct viewer *viewer, struct canvas *canvas);
/* A rule that names the window, on the first line of `area`. */
void draw_window_rule(const struct viewer *viewer, struct canvas *canvas, struct rect area,
                      bool focused);
/* The prompt, or else the message, or else the keys. */
void draw_footer(const struct viewer *viewer, struct canvas *canvas);
