/* What a pipe has delivered, kept as deflated blocks so that it can be read again. Thread-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct spool;

struct spool *spool_create(void);
void spool_append(struct spool *spool, const char *bytes, size_t length);
/* May return less than there is; 0 means the end. */
size_t spool_read(struct spool *spool, uint64_t offset, char *out, size_t size);
void spool_destroy(struct spool *spool);
