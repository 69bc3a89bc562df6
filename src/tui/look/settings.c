#include "settings.h"

#include <proftop/base/text.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 16 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* NO_ATOM for a user with no home. */
static atom config_folder(void)
{
    if (*variable("XDG_CONFIG_HOME") == '/')
        return atom_printf("%s/proftop", variable("XDG_CONFIG_HOME"));
    return *variable("HOME") ? atom_printf("%s/.config/proftop", variable("HOME")) : NO_ATOM;
}

static bool exists(atom path)
{
    return access(atom_text(path), F_OK) == 0;
}

static bool read_small_file(atom path, struct buffer *text, struct error *error)
{
    FILE *file = fopen(atom_text(path), "re");
    if (!file)
        return fail(error, "%s", strerror(errno));
    buffer_resize(text, fread(buffer_room(text, LARGEST_FILE), 1, LARGEST_FILE, file));
    bool is_whole = feof(file) || fail(error, "%s", strerror(ferror(file) ? errno : EFBIG));
    fclose(file);
    return is_whole;
}

static void note_problem(struct settings *settings, const char *subject, const char *why)
{
    vector_push(&settings->problems, atom_printf("%s: %s; using the defaults", subject, why));
}

static struct config load_config(struct settings *settings, atom folder)
{
    struct config config = {.uses_mouse = true};
    struct buffer text = {0};
    struct error error;
    atom path = atom_printf("%s/config.json", atom_text(folder));
    if (folder && exists(path) &&
        !(read_small_file(path, &text, &error) && config_parse(&text, &config, &error)))
        note_problem(settings, atom_text(path), error.message);
    buffer_free(&text);
    return config;
}

/* A theme starts as a copy of the default, so that it need not name every colour. */
static bool add_theme(struct settings *settings, const char *name, const struct buffer *text,
                      struct error *error)
{
    struct named_theme added = {atom_from(name)};
    if (settings->themes.count)
        added.theme = settings->themes.items[0].theme;
    if (!theme_parse(text, &added.theme, error))
        return false;
    vector_push(&settings->themes, added);
    return true;
}

static void add_built_in_themes(struct settings *settings)
{
    for (const struct embedded_file *file = embedded_themes; file->name; file++) {
        struct buffer text = {0};
        struct error error;
        buffer_append(&text, (const char *)file->bytes, file->size);
        if (!add_theme(settings, file->name, &text, &error))
            note_problem(settings, file->name, error.message);
        buffer_free(&text);
    }
}

static void note_unknown_theme(struct settings *settings, const char *name)
{
    struct buffer why = {0};
    buffer_add(&why, "no such theme or file (there are");
    vector_each (theme, &settings->themes)
        buffer_printf(&why, "%s %s", theme == settings->themes.items ? "" : ",",
                      atom_text(theme->name));
    buffer_add(&why, ")");
    note_problem(settings, name, why.data);
    buffer_free(&why);
}

/* `base` is the folder that a relative path starts from, or NO_ATOM for the current one. */
static void choose_theme(struct settings *settings, const char *name, atom folder, atom base)
{
    for (size_t i = 0; i < settings->themes.count; i++) {
        if (strcmp(atom_text(settings->themes.items[i].name), name) == 0) {
            settings->current = i;
            return;
        }
    }
    atom path = atom_printf("%s/themes/%s.json", atom_text(folder), name);
    if (!folder || !exists(path))
        path = base && *name != '/' ? atom_printf("%s/%s", atom_text(base), name) : atom_from(name);
    struct buffer text = {0};
    struct error error;
    if (!exists(path))
        note_unknown_theme(settings, name);
    else if (read_small_file(path, &text, &error) &&
             add_theme(settings, base_name(name), &text, &error))
        settings->current = settings->themes.count - 1;
    else
        note_problem(settings, atom_text(path), error.message);
    buffer_free(&text);
}

static bool user_asked_for_utf8(void)
{
    const char *name = variable("LC_ALL");
    if (!*name)
        name = variable("LC_CTYPE");
    if (!*name)
        name = variable("LANG");
    return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
}

/* Consoles have no eighth-blocks or braille, and GNU screen garbles what its locale lacks. */
static bool terminal_lacks_glyphs(void)
{
    return strcmp(variable("TERM"), "linux") == 0 || starts_with(variable("TERM"), "vt1") ||
           starts_with(variable("TERM"), "vt2") || (*variable("STY") && !user_asked_for_utf8());
}

struct settings settings_load(struct look_flags flags, bool has_utf8)
{
    struct settings settings = {0};
    atom folder = config_folder();
    add_built_in_themes(&settings);
    struct config config = load_config(&settings, folder);
    if (flags.theme)
        choose_theme(&settings, flags.theme, folder, NO_ATOM);
    else if (*config.theme)
        choose_theme(&settings, config.theme, folder, folder);
    settings.is_ascii = flags.ascii || !has_utf8 || config.glyphs == GLYPHS_ASCII ||
                        (config.glyphs == GLYPHS_AUTO && terminal_lacks_glyphs());
    settings.uses_mouse = config.uses_mouse && !flags.no_mouse;
    return settings;
}

const struct named_theme *settings_theme(const struct settings *settings)
{
    return &settings->themes.items[settings->current];
}

void settings_next_theme(struct settings *settings)
{
    settings->current = (settings->current + 1) % settings->themes.count;
}

void settings_free(struct settings *settings)
{
    vector_free(&settings->themes);
    vector_free(&settings->problems);
}
