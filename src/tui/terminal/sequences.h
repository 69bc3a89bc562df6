/* The escape sequences that curses does not handle for us. */
#pragma once

#include "../input/mouse.h"

/* Presses, drags and the wheel; in decimal where the terminal can, which allows any width. */
#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"

/* `text` is what has come since "Esc [" or "Esc O". */
bool sequence_is_complete(const char *text);
/* A key, MOUSE_KEY with the event, or NO_KEY for a sequence that means nothing here. */
uint32_t sequence_decode(const char *text, struct mouse_event *event);
/* OSC 52, which asks the terminal to put the text on its clipboard. */
void sequence_for_copying(const char *text, struct buffer *out);
