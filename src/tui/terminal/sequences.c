#include "sequences.h"

#include "../input/keys.h"

#include <string.h>

enum { MODIFIERS = 4 | 8 | 16, OLD_RELEASE = 3, MOTION = 32, WHEEL = 64, LARGEST_NUMBER = 9999 };

bool sequence_is_complete(const char *text)
{
    size_t length = strlen(text);
    if (*text == 'M')
        return length == strlen("Mbxy");
    return length && text[length - 1] >= '@';
}

/* Only the left button and the wheel are used. */
static uint32_t decode_mouse(int button, int x, int y, bool is_release, struct mouse_event *event)
{
    button &= ~MODIFIERS;
    *event = (struct mouse_event){MOUSE_PRESS, x - 1, y - 1};
    if (button == OLD_RELEASE || (!button && is_release))
        event->kind = MOUSE_RELEASE;
    else if (button == MOTION)
        event->kind = MOUSE_DRAG;
    else if (button == WHEEL || button == WHEEL + 1)
        event->kind = button == WHEEL ? WHEEL_UP : WHEEL_DOWN;
    else if (button)
        return NO_KEY;
    return MOUSE_KEY;
}

static uint32_t decode_decimal_mouse(const char *text, struct mouse_event *event)
{
    int numbers[3];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end;
        long number = strtol(text + 1, &end, 10);
        if (end == text + 1 || !*end || number < 0 || number > LARGEST_NUMBER)
            return NO_KEY;
        numbers[i] = (int)number;
        text = end;
    }
    return decode_mouse(numbers[0], numbers[1], numbers[2], *text == 'm', event);
}

uint32_t sequence_decode(const char *text, struct mouse_event *event)
{
    static const struct {
        const char *text;
        uint32_t key;
    } keys[] = {
        {"A", UP_KEY},         {"B", DOWN_KEY},  {"C", RIGHT_KEY},    {"D", LEFT_KEY},
        {"H", HOME_KEY},       {"1~", HOME_KEY}, {"7~", HOME_KEY},    {"F", END_KEY},
        {"4~", END_KEY},       {"8~", END_KEY},  {"Z", BACK_TAB_KEY}, {"5~", PAGE_UP_KEY},
        {"6~", PAGE_DOWN_KEY},
    };
    if (*text == '<')
        return decode_decimal_mouse(text, event);
    if (*text == 'M' && sequence_is_complete(text))
        return decode_mouse((uint8_t)text[1] - ' ', (uint8_t)text[2] - ' ', (uint8_t)text[3] - ' ',
                            false, event);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(text, keys[i].text) == 0)
            return keys[i].key;
    return NO_KEY;
}

void sequence_for_copying(const char *text, struct buffer *out)
{
    static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strlen(text);
    buffer_add(out, "\033]52;c;");
    for (size_t at = 0; at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < length ? (uint8_t)text[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            buffer_append(out, at + i <= length ? &base64[group >> (18 - 6 * i) & 63] : "=", 1);
    }
    buffer_add(out, "\a");
}
