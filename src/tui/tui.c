/* The loop between the terminal and the viewer. */
#include "keys.h"
#include "terminal.h"
#include "viewer.h"

#include <stdio.h>

enum { PROGRESS_INTERVAL_MS = 100, AGE_INTERVAL_MS = 1000 };

/* Keys that queued up over a slow link are all taken before the next frame. */
static bool take_input(struct viewer *viewer)
{
    bool changed = viewer_poll(viewer);
    for (uint32_t key; !viewer->quitting && (key = terminal_read_key()) != NO_KEY; changed = true)
        viewer_press(viewer, key);
    int width, height;
    terminal_size(&width, &height);
    if (width == viewer->width && height == viewer->height)
        return changed;
    viewer_resize(viewer, width, height);
    return true;
}

int tui_run(const struct viewer_options *options, bool has_utf8)
{
    /* Workers may be stuck on a dead disk, so quitting never waits for them, and these stay. */
    static struct viewer *viewer;
    static struct canvas canvas;
    struct error error;
    if (!terminal_open(has_utf8, &error)) {
        fprintf(stderr, "proftop: %s\n", error.message);
        return 1;
    }
    viewer = viewer_create(options, 0, 0);
    do {
        if ((take_input(viewer) || viewer->progress.is_live) && !viewer->quitting) {
            viewer_draw(viewer, &canvas);
            terminal_show(&canvas);
        }
    } while (!viewer->quitting && terminal_wait(loader_wake_descriptor(viewer->loader),
                                                viewer->progress.busy      ? PROGRESS_INTERVAL_MS
                                                : viewer->progress.is_live ? AGE_INTERVAL_MS
                                                                           : -1));
    terminal_close();
    if (viewer->last_words.length)
        fprintf(stderr, "proftop: %s", viewer->last_words.data);
    return viewer->exit_status;
}
