/* A step's parts as one stacked bar. Each part has a glyph as well as a colour. */
#pragma once

#include "canvas.h"

#include <proftop/model/step.h>

/* `full_ns` fills the whole `width`. */
void draw_step_bar(struct pen *pen, const int64_t parts[STEP_PARTS], int64_t full_ns, int width);
/* Names the parts from `first` to `last` that are there, with their shares. */
void draw_part_legend(struct pen *pen, const int64_t parts[STEP_PARTS], enum step_part first,
                      enum step_part last);
