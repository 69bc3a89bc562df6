/* A key is a Unicode character, or one of these. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CONTROL(letter) ((letter)&0x1f)

enum {
    NO_KEY = 0,
    TAB_KEY = '\t',
    ENTER_KEY = '\n',
    ESCAPE_KEY = 0x1b,
    BACKSPACE_KEY = 0x7f,
    UP_KEY = 0x110000,
    DOWN_KEY,
    LEFT_KEY,
    RIGHT_KEY,
    PAGE_UP_KEY,
    PAGE_DOWN_KEY,
    HOME_KEY,
    END_KEY,
    BACK_TAB_KEY,
    MOUSE_KEY, /* comes with a mouse_event */
};

/* Reads the next of some key names with spaces between, such as "w Enter Ctrl-C". Returns NO_KEY
 * at their end. */
uint32_t next_named_key(const char **names);
