#include "../input/keys.h"
#include "../viewer.h"

#include <proftop/base/text.h>

static void replace(struct buffer *buffer, const char *text)
{
    buffer_resize(buffer, 0);
    buffer_add(buffer, text);
}

void prompt_open(struct prompt *prompt, const struct prompt_kind *kind, const char *text)
{
    prompt->kind = kind;
    replace(&prompt->text, text);
}

static void erase_character(struct buffer *text)
{
    size_t length = text->length;
    while (length && ((uint8_t)text->data[--length] & 0xc0) == 0x80)
        continue;
    buffer_resize(text, length);
}

static void edit(struct prompt *prompt, uint32_t key)
{
    if (key == BACKSPACE_KEY)
        erase_character(&prompt->text);
    else if (key == CONTROL('U') || key == CONTROL('W') || key == ESCAPE_KEY)
        replace(&prompt->text, "");
    else if (key == UP_KEY && prompt->previous_kind == prompt->kind)
        replace(&prompt->text, buffer_text(&prompt->previous));
    else if (key >= ' ' && key < UP_KEY)
        utf8_append(&prompt->text, key);
}

void prompt_press(struct viewer *viewer, uint32_t key)
{
    struct prompt *prompt = &viewer->prompt;
    const struct prompt_kind *kind = prompt->kind;
    bool closes =
        key == ENTER_KEY || key == ESCAPE_KEY || (key == BACKSPACE_KEY && !prompt->text.length);
    edit(prompt, key);
    if (closes)
        prompt->kind = NULL;
    if (key == ENTER_KEY && prompt->text.length) {
        prompt->previous_kind = kind;
        replace(&prompt->previous, prompt->text.data);
    }
    if (key == ENTER_KEY || kind->applies_while_typing)
        kind->apply(viewer, buffer_text(&prompt->text));
}

void prompt_draw(const struct prompt *prompt, struct pen *pen)
{
    const char *text = buffer_text(&prompt->text);
    pen_printf(pen, ACCENT | BOLD, "%s ", prompt->kind->label);
    for (int excess = text_width(text) + 1 - pen_room(pen); *text && excess > 0;)
        excess -= character_width(text_next_visible(&text));
    pen_write(pen, PLAIN, text);
    pen_write(pen, FILLED, " ");
    if (!prompt->text.length)
        pen_printf(pen, FAINT, " %s", prompt->kind->example);
}

void prompt_free(struct prompt *prompt)
{
    buffer_free(&prompt->text);
    buffer_free(&prompt->previous);
}
