/* Extended regular expressions that ignore case unless they hold a capital, as in less and vim. */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/error.h>

struct pattern;

/* Returns NULL, with the reason, for a malformed one. */
struct pattern *pattern_compile(const char *text, struct error *error);
/* Also matches names that hold the text as typed, so that a pasted "f<int>(x)" finds itself. */
struct pattern *pattern_for_typing(const char *text);
/* Replaces `*pattern`, with NULL for an empty text. */
void pattern_retype(struct pattern **pattern, const char *text);
/* Remembers its answers, so it is for one thread only. */
bool pattern_matches(struct pattern *pattern, atom name);
const char *pattern_text(const struct pattern *pattern);
void pattern_destroy(struct pattern *pattern);
