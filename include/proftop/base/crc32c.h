#pragma once

#include <stddef.h>
#include <stdint.h>

/* With the processor's instruction where it has one. */
uint32_t crc32c(const char *bytes, size_t length);
uint32_t crc32c_portable(const char *bytes, size_t length);
