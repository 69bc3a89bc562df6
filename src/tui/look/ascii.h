/* For --ascii, and for terminals without UTF-8. */
#pragma once

#include <proftop/base/buffer.h>

#include <stdint.h>

/* What to draw in place of a character; '?' for one that proftop itself never draws. */
uint32_t ascii_stand_in(uint32_t code);
/* Replaces each character with as many cells of ASCII, so that columns stay aligned. */
void ascii_convert(struct buffer *text);
