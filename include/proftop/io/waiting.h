/* A disk can take any time to answer, so a thread that others wait for must keep away from it. */
#pragma once

#include <stdbool.h>

/* Applies to the calling thread. While it is false, opening, reading or closing a source aborts, as
 * does a walk. It starts out true. */
void set_may_wait_for_disk(bool may_wait);
bool may_wait_for_disk(void);
