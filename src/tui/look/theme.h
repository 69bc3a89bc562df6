/* Parsers for the two JSON files that users write: a theme, and the config that names one. */
#pragma once

#include "../drawing/canvas.h"

#include <proftop/base/error.h>

enum { TERMINAL_COLOUR = -1 };

/* Indexes into the terminal's palette, or TERMINAL_COLOUR for that of its plain text. */
struct ink {
    short of_256, of_8;
};

struct theme {
    struct ink inks[COLOUR_COUNT];
};

enum glyphs { GLYPHS_AUTO, GLYPHS_UNICODE, GLYPHS_ASCII };

struct config {
    char theme[256];
    enum glyphs glyphs;
    bool uses_mouse;
};

/* Each changes only what the text names, and nothing on failure. An error starts with its line. */
bool theme_parse(const struct buffer *text, struct theme *theme, struct error *error);
bool config_parse(const struct buffer *text, struct config *config, struct error *error);
