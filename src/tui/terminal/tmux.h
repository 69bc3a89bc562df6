#pragma once

/* Puts the text in a paste buffer of the tmux around us, if there is one. By default tmux ignores
 * a program's OSC 52. */
void tmux_copy(const char *text);
