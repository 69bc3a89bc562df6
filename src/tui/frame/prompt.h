/* A line of typing in the footer. */
#pragma once

#include "../drawing/canvas.h"

struct viewer;

struct prompt_kind {
    const char *label, *example;
    bool applies_while_typing; /* so Esc applies an empty text */
    void (*apply)(struct viewer *viewer, const char *text);
};

struct prompt {
    const struct prompt_kind *kind; /* NULL when closed */
    struct buffer text;
    const struct prompt_kind *previous_kind;
    struct buffer previous; /* for the Up key */
};

/* Starts with `text` already typed. */
void prompt_open(struct prompt *prompt, const struct prompt_kind *kind, const char *text);
/* Enter applies the text and closes the prompt. Esc closes it. */
void prompt_press(struct viewer *viewer, uint32_t key);
void prompt_draw(const struct prompt *prompt, struct pen *pen);
void prompt_free(struct prompt *prompt);
