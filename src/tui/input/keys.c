#include "keys.h"

#include <proftop/base/text.h>

#include <string.h>

uint32_t next_named_key(const char **names)
{
    static const struct {
        const char *name;
        uint32_t key;
    } named[] = {
        {"Tab", TAB_KEY},      {"Enter", ENTER_KEY},
        {"Esc", ESCAPE_KEY},   {"Backspace", BACKSPACE_KEY},
        {"Up", UP_KEY},        {"Down", DOWN_KEY},
        {"Left", LEFT_KEY},    {"Right", RIGHT_KEY},
        {"PgUp", PAGE_UP_KEY}, {"PgDn", PAGE_DOWN_KEY},
        {"Home", HOME_KEY},    {"End", END_KEY},
        {"Space", ' '},        {"Shift-Tab", BACK_TAB_KEY},
    };
    *names += strspn(*names, " ");
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (starts_with(*names, named[i].name)) {
            *names += strlen(named[i].name);
            return named[i].key;
        }
    }
    if (starts_with(*names, "Ctrl-")) {
        *names += strlen("Ctrl-C");
        return CONTROL((uint32_t)(*names)[-1]);
    }
    return **names ? text_next_visible(names) : NO_KEY;
}
