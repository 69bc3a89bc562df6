#include "tmux.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Through a socket, since a pipe would raise SIGPIPE if tmux ends without reading. */
static bool load_buffer(const char *text, bool to_clipboard_too)
{
    char program[] = "tmux", command[] = "load-buffer", flag[] = "-w", input[] = "-";
    char *with_flag[] = {program, command, flag, input, NULL};
    char *without[] = {program, command, input, NULL};
    int ends[2], status = 1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    bool is_running = posix_spawnp(&child, program, &actions, NULL,
                                   to_clipboard_too ? with_flag : without, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    for (ssize_t sent = 0; is_running && sent >= 0 && *(text += sent);)
        sent = send(ends[1], text, strlen(text), MSG_NOSIGNAL);
    close(ends[1]);
    return is_running && waitpid(child, &status, 0) == child && status == 0;
}

void tmux_copy(const char *text)
{
    /* Before version 3.2, tmux cannot pass a buffer on to the clipboard. */
    if (getenv("TMUX") && !load_buffer(text, true))
        load_buffer(text, false);
}
