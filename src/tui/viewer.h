/* What all screens share: the run, the one time window, the chosen ranks, and the frame's edges. */
#pragma once

#include "frame/overlay.h"
#include "frame/prompt.h"
#include "input/mouse.h"
#include "panes/insight.h"
#include "panes/op_pane.h"
#include "screens/diff_screen.h"
#include "screens/ops/ops_screen.h"
#include "screens/overview_screen.h"
#include "screens/ranks_screen.h"
#include "screens/scalars/scalars_screen.h"
#include "screens/system_screen.h"
#include "screens/timeline/timeline.h"
#include "sharing.h"
#include "time_view.h"
#include "tui.h"

#include <proftop/analysis/steps.h>

/* A screen gets actions, never keys. */
struct screen {
    const char *name;
    enum action opener;
    unsigned where;
    /* NULL if it has something to show. Otherwise the rest are not called. */
    const char *(*what_is_missing)(const struct viewer *viewer);
    /* Brings its state in line with the run, the window and `area`. Runs before `act` and `draw`.
     */
    void (*settle)(struct viewer *viewer, struct rect area);
    void (*draw)(struct viewer *viewer, struct canvas *canvas);
    /* Returns false to leave the action to the viewer. */
    bool (*act)(struct viewer *viewer, enum action action);
    /* Ends with a NULL label. */
    const struct hint *(*hints)(const struct viewer *viewer);
};

extern const struct screen timeline_screen, overview_screen, ops_screen, ranks_screen,
    system_screen, scalars_screen, diff_screen;
/* In the order of their keys, and ending with NULL. */
extern const struct screen *const screens[];

/* What "back" returns to. */
struct place {
    const struct screen *screen;
    struct span view;
    int64_t cursor;
    struct row_id row;
};

struct viewer {
    const struct viewer_options *options;
    struct loader *loader;
    struct load_progress progress;
    uint64_t snapshot_samples, snapshot_generation;
    int64_t next_samples_ns, next_snapshot_ns;
    struct run *run;
    struct op_labels labels;
    metric_list metrics;
    scalar_list scalars;
    run_step_list steps; /* of the shown workers */

    VECTOR(atom) chosen_workers; /* by name; empty for the default */
    bool *shown;                 /* per worker */
    uint64_t version;            /* changes with the run or the shown workers */

    int width, height;
    const struct screen *screen;
    bool maximised;
    struct time_view time;
    VECTOR(struct place) history;
    struct timeline timeline;
    struct op_pane ops;
    struct insight insight;
    struct overview_screen overview;
    struct ops_screen ops_screen;
    struct ranks_screen ranks;
    struct diff_screen diff;
    struct export_job *export; /* NULL unless one is running */
    bool aligns_clocks;
    struct system_screen system;
    struct scalars_screen scalars_screen;
    struct prompt prompt;
    struct overlay overlay;
    struct drag drag;

    struct buffer message; /* in the footer, until the next key */
    int message_style;
    bool was_touched; /* until then, it opens the screen that suits the run */
    bool options_applied, quitting;
    int exit_status;
    struct buffer last_words; /* for stderr, once the terminal is restored */
    struct buffer clipboard;  /* text to copy; the terminal's loop takes it */
};

struct viewer *viewer_create(const struct viewer_options *options, int width, int height);
void viewer_destroy(struct viewer *viewer);
/* Takes in what the loader has. Returns whether the frame may have changed. */
bool viewer_poll(struct viewer *viewer);
void viewer_resize(struct viewer *viewer, int width, int height);
void viewer_press(struct viewer *viewer, uint32_t key);
void viewer_draw(struct viewer *viewer, struct canvas *canvas);

/* For screens */
struct scope viewer_scope(const struct viewer *viewer);
/* NO_INDEX shows all. */
void viewer_show_worker(struct viewer *viewer, uint32_t worker);
/* Call before a jump, so that it can be undone. */
void viewer_remember(struct viewer *viewer);
void viewer_say(struct viewer *viewer, int style, const char *pattern, ...) PRINTF_LIKE(3, 4);

/* frame.c */
/* 1, or 2 where there is room for the tabs to have their own line. */
int header_height(const struct viewer *viewer);
void draw_header(const struct viewer *viewer, struct canvas *canvas);
void draw_window_rule(const struct viewer *viewer, struct canvas *canvas, struct rect area,
                      bool focused);
void draw_footer(const struct viewer *viewer, struct canvas *canvas);
