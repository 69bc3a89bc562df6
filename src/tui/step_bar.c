#include "step_bar.h"

#include <proftop/base/units.h>

static const struct {
    uint32_t glyph;
    int colour;
} looks[STEP_PARTS] = {
    {U'█', COMPUTE},  {U'▚', COMMUNICATION}, {U'≡', COPY},       {U'▒', INPUT},
    {U'×', SYNC},     {U'░', LAUNCH},        {U'·', FAINT},      {U'▒', INPUT},
    {U'█', OPERATOR}, {U'▓', COMPUTE},       {U'≡', ANNOTATION}, {U'·', FAINT},
};

void draw_step_bar(struct pen *pen, const int64_t parts[STEP_PARTS], int64_t full_ns, int width)
{
    int start = pen->x;
    int64_t so_far = 0;
    for (int part = 0; part < STEP_PARTS; part++) {
        so_far = add_durations(so_far, parts[part]);
        int end =
            start + (int)MIN((scale_length(so_far, 2 * (int64_t)width, full_ns) + 1) / 2, width);
        while (pen->x < MIN(end, pen->end))
            canvas_put(pen->canvas, pen->x++, pen->y, looks[part].glyph, looks[part].colour);
    }
    pen->x = start + width;
}

void draw_part_legend(struct pen *pen, const int64_t parts[STEP_PARTS], enum step_part first,
                      enum step_part last)
{
    int64_t whole = 0;
    for (int part = 0; part < STEP_PARTS; part++)
        whole = add_durations(whole, parts[part]);
    for (enum step_part part = first; part <= last; part++) {
        const char *name = part == IDLE_UNTRACED        ? "untraced"
                           : part == IDLE_AFTER_SYNC    ? "sync"
                           : part == PART_COMMUNICATION ? "comm"
                                                        : step_part_name(part);
        if (!parts[part] || pen_room(pen) < 2)
            continue;
        canvas_put(pen->canvas, pen->x++, pen->y, looks[part].glyph, looks[part].colour);
        pen_printf(pen, PLAIN, " %s %s  ", name, format_percent(parts[part], whole).text);
    }
}
