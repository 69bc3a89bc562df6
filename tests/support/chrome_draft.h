/* Reads a Chrome trace no further than its draft, and spells that out so that a test can compare
 * all of it. JSON has single quotes, and times are in microseconds. */
#pragma once

#include "testing.h"

#include <proftop/formats/format.h>

#define EVENT(phase, fields) "{'ph':'" phase "'," fields "},"
#define IDS(process, thread) "'pid':" #process ",'tid':" #thread
/* From 10 to 15. */
#define SLICE(category, name, ids, args) \
    EVENT("X", "'cat':'" category "','name':'" name "'," ids ",'ts':10,'dur':5,'args':{" args "}")
#define METADATA(name, ids, args) EVENT("M", "'name':'" name "'," ids ",'args':{" args "}")
#define PROCESS(process, name) METADATA("process_name", IDS(process, 0), "'name':'" name "'")
#define THREAD(process, thread, name) \
    METADATA("thread_name", IDS(process, thread), "'name':'" name "'")

#define JOINED(...) chrome_join((const char *const[]){__VA_ARGS__, NULL})
const char *chrome_join(const char *const *events);

/* With double quotes, and padded as the scanners need. */
struct buffer *padded_json(const char *text);
/* Fed, but not finished. */
struct reader *start_chrome(const char *path, const char *text);
/* Finished, and with its tracks described. */
struct reader *read_chrome(const char *path, const char *text);
/* The same for the inside of an array. */
struct reader *read_chrome_events(const char *events);

/* Its side and role, and whatever else is not as in a plain op. The two traits of all of
 * PyTorch's host ops are spelled +pytorch. */
const char *chrome_op(const struct op *op);
/* Of the newest op that the events give. */
const char *chrome_last_op(const char *events);

/* These give one line each. */
const char *chrome_ops(const struct draft *draft);
const char *chrome_slices(const struct draft *draft);
const char *chrome_tracks(const struct draft *draft);
const char *chrome_counters(const struct draft *draft);
const char *chrome_warnings(const struct reader *reader);
