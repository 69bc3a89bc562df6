/* Interned strings, shared by all threads and kept until exit. Equal texts have equal ids.
 * Ids depend on thread timing, so nothing that a user sees may be ordered by them. */
#pragma once

#include <proftop/base/memory.h>

#include <stdint.h>

typedef uint32_t atom;

enum { NO_ATOM = 0 }; /* the empty string */

/* Equal texts give the same atom, on any thread. */
atom atom_from_bytes(const char *bytes, size_t length);
atom atom_from(const char *text);
atom atom_printf(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* It lasts as long as the program, and is "" for NO_ATOM. */
const char *atom_text(atom id);
/* Orders by text, with runs of digits compared as numbers. */
int atom_compare(atom a, atom b);
