/* How the viewer looks: the defaults, under the user's config file, under the flags. */
#pragma once

#include "theme.h"

#include <proftop/base/atom.h>
#include <proftop/base/vector.h>
#include <proftop/io/embedded.h>

/* The files in themes/. The default is first. */
extern const struct embedded_file embedded_themes[];

struct look_flags {
    const char *theme; /* optional */
    bool ascii, no_mouse;
};

struct named_theme {
    atom name;
    struct theme theme;
};

struct settings {
    VECTOR(struct named_theme) themes; /* the built-in ones, then the user's if it was chosen */
    size_t current;
    bool is_ascii, uses_mouse;
    VECTOR(atom) problems; /* with the files; each left a default in force */
};

/* Never fails: what is wrong with a file goes to `problems`. */
struct settings settings_load(struct look_flags flags, bool has_utf8);
const struct named_theme *settings_theme(const struct settings *settings);
void settings_next_theme(struct settings *settings);
void settings_free(struct settings *settings);
