/* What a mistyped command or flag was meant to be. */
#pragma once

#include "options.h"

#include <proftop/base/units.h>

/* "; did you mean --window?", or nothing. */
struct phrase suggest_flag(const char *word);
/* Fails if the viewer's first path does not exist and is close to a command or a flag. */
bool check_for_mistyped_command(const struct options *options, struct error *error);
