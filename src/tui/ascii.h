#pragma once

#include <stdint.h>

/* What to draw in place of a character on a terminal without UTF-8. */
uint32_t ascii_stand_in(uint32_t code);
