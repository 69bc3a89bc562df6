/* Decimal text to integers with no detour through a double, which steps by 256 ns at the epoch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The number times 10^shift, rounded half away from zero. All of the text must be the number:
 * a sign, digits, a fraction and an exponent. False when it is none, or does not fit. */
bool decimal_to_integer(const char *text, size_t length, int shift, int64_t *value);

/* An optional minus and at most 18 digits. */
bool digits_to_integer(const char *text, size_t length, int64_t *value);
