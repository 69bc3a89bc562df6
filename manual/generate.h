/* Writers of what must agree with the tables of commands, flags and keys. All print to stdout. */
#pragma once

#include "../src/cli/commands.h"

/* Copies the outline, and fills in its lines that are one @WORD@. */
bool write_man_page(FILE *outline);
void write_bash_completion(void);
void write_zsh_completion(void);
void write_fish_completion(void);
