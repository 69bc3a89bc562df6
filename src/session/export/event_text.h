/* Writes the text of trace events. Each add_ function appends members, with a comma after each;
 * add_known_ ones append nothing for zero or an empty text. */
#pragma once

#include <proftop/formats/format.h>

void add_text(struct buffer *out, const char *key, const char *text);
void add_microseconds(struct buffer *out, const char *key, int64_t ns);
/* Leaves its args open. */
void begin_metadata(struct buffer *out, const char *name, uint32_t process, uint32_t thread);
/* Closes an event's args, and the event. */
void end_event(struct buffer *out);
void add_known_text(struct buffer *out, const char *key, const char *text);
void add_known_integer(struct buffer *out, const char *key, int64_t value);
void add_rank(struct buffer *out, int64_t rank);
void add_known_number(struct buffer *out, const char *key, double value);
/* A value that reads as JSON goes in as it is, so that 64-bit numbers stay whole. */
void add_arguments(struct buffer *out, const argument_list *arguments);
