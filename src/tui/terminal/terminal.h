/* The terminal. It is put back as it was on any exit, stop or crash. */
#pragma once

#include "../input/mouse.h"
#include "../look/settings.h"

#include <proftop/base/error.h>

/* The rest may be called only after this has succeeded. */
bool terminal_open(const struct settings *settings, struct error *error);
void terminal_close(void);
void terminal_size(int *width, int *height);
void terminal_show(const struct canvas *canvas);
void terminal_set_theme(const struct theme *theme);
/* To the clipboard of the user's own machine by OSC 52, and inside tmux to its buffer. */
void terminal_copy(const char *text);

/* Sleeps until there is a key, a signal or something to read on `descriptor`. A negative timeout
 * never ends. Returns false once the terminal is gone. */
bool terminal_wait(int descriptor, int timeout_ms);
/* NO_KEY when none is waiting. MOUSE_KEY fills in `mouse`. */
uint32_t terminal_read_key(struct mouse_event *mouse);
