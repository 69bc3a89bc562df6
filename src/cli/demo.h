/* --demo: the run in testdata/demo, which the build packs into the program. */
#pragma once

#include "options.h"

/* Makes it the only path, and turns off following and sampling. */
bool use_demo(struct options *options, struct error *error);
