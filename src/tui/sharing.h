/* Taking things out of the viewer: copying text, and exporting the window. */
#pragma once

#include "input/actions.h"

#include <stdbool.h>

struct viewer;

/* Returns false for an action that is about neither. */
bool sharing_act(struct viewer *viewer, enum action action);
/* Returns whether an export has just ended. With `waits`, it waits for that. */
bool sharing_poll(struct viewer *viewer, bool waits);
