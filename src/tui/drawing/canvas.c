#include "canvas.h"

#include <proftop/base/text.h>

void canvas_resize(struct canvas *canvas, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    *canvas = (struct canvas){
        width, height, reallocate(canvas->cells, count, sizeof *canvas->cells), canvas->probe};
    for (size_t i = 0; i < count; i++)
        canvas->cells[i] = (struct canvas_cell){' ', PLAIN};
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    *canvas = (struct canvas){0};
}

static struct canvas_cell *cell_at(const struct canvas *canvas, int x, int y)
{
    bool inside = x >= 0 && x < canvas->width && y >= 0 && y < canvas->height;
    return inside ? &canvas->cells[y * canvas->width + x] : NULL;
}

struct canvas_cell canvas_get(const struct canvas *canvas, int x, int y)
{
    const struct canvas_cell *cell = cell_at(canvas, x, y);
    return cell ? *cell : (struct canvas_cell){' ', PLAIN};
}

void canvas_put(struct canvas *canvas, int x, int y, uint32_t code, int style)
{
    struct canvas_cell *cell = cell_at(canvas, x, y), *next = cell_at(canvas, x + 1, y);
    if (!cell)
        return;
    /* Half of a wide character cannot be shown. */
    if (!cell->code && code && x > 0)
        cell[-1].code = ' ';
    if (next && !next->code)
        next->code = ' ';
    *cell = (struct canvas_cell){code, style};
}

void canvas_fill(struct canvas *canvas, struct rect area, uint32_t code, int style)
{
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++)
            canvas_put(canvas, x, y, code, style);
}

void canvas_restyle(struct canvas *canvas, struct rect area, int style)
{
    for (int y = area.y; y < area.y + area.height; y++) {
        for (int x = area.x; x < area.x + area.width; x++) {
            struct canvas_cell *cell = cell_at(canvas, x, y);
            if (cell)
                cell->style = style;
        }
    }
}

void canvas_dump(const struct canvas *canvas, struct buffer *out)
{
    for (int y = 0; y < canvas->height; y++) {
        int end = canvas->width;
        while (end > 0 && canvas_get(canvas, end - 1, y).code == ' ')
            end--;
        for (int x = 0; x < end; x++)
            if (canvas_get(canvas, x, y).code)
                utf8_append(out, canvas_get(canvas, x, y).code);
        buffer_add(out, "\n");
    }
}

struct pen pen_at(struct canvas *canvas, struct rect area, int line)
{
    bool inside = line >= 0 && line < area.height;
    return (struct pen){canvas, area.x, area.y + line, area.x + (inside ? area.width : 0)};
}

void pen_write(struct pen *pen, int style, const char *text)
{
    while (*text) {
        uint32_t code = text_next_visible(&text);
        int width = character_width(code);
        if (width > pen_room(pen))
            return;
        for (int half = 0; half < width; half++)
            canvas_put(pen->canvas, pen->x++, pen->y, half ? 0 : code, style);
    }
}

void pen_printf(struct pen *pen, int style, const char *pattern, ...)
{
    struct buffer text = {0};
    BUFFER_ADD_ARGUMENTS(&text, pattern);
    pen_write(pen, style, text.data);
    buffer_free(&text);
}

void pen_write_fitted(struct pen *pen, int style, const char *text, int width)
{
    struct buffer fitted = {0};
    text_append_fitted(&fitted, text, MIN(width, pen_room(pen)));
    pen_write(pen, style, buffer_text(&fitted));
    buffer_free(&fitted);
}

static void pad_to(struct pen *pen, int style, int x)
{
    while (pen->x < MIN(x, pen->end))
        canvas_put(pen->canvas, pen->x++, pen->y, ' ', style);
}

void pen_write_left(struct pen *pen, int style, const char *text, int width)
{
    int end = pen->x + width;
    pen_write_fitted(pen, style, text, width);
    pad_to(pen, style, end);
}

void pen_write_right(struct pen *pen, int style, const char *text, int width)
{
    int end = pen->x + width;
    pad_to(pen, style, end - text_width(text));
    pen_write_left(pen, style, text, end - pen->x);
}

bool pen_write_if_fits(struct pen *pen, int style, const char *text)
{
    bool fits = text_width(text) <= pen_room(pen);
    if (fits)
        pen_write(pen, style, text);
    return fits;
}

struct rect take_top(struct rect *area, int count)
{
    struct rect taken = {area->x, area->y, area->width, CLAMP(count, 0, area->height)};
    area->y += taken.height;
    area->height -= taken.height;
    return taken;
}

struct rect take_bottom(struct rect *area, int count)
{
    count = CLAMP(count, 0, area->height);
    area->height -= count;
    return (struct rect){area->x, area->y + area->height, area->width, count};
}

struct rect take_left(struct rect *area, int count)
{
    struct rect taken = {area->x, area->y, CLAMP(count, 0, area->width), area->height};
    area->x += taken.width;
    area->width -= taken.width;
    return taken;
}

struct rect take_right(struct rect *area, int count)
{
    count = CLAMP(count, 0, area->width);
    area->width -= count;
    return (struct rect){area->x + area->width, area->y, count, area->height};
}
