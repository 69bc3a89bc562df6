/* Removes a half-written file if the program ends first, by a signal or by exit(). */
#pragma once

#include <proftop/base/atom.h>

/* There is room for one path at a time, and NO_ATOM takes it back. The signal still has the effect
 * that it had before the first call, and one that is ignored stays so. */
void remove_if_interrupted(atom path);
