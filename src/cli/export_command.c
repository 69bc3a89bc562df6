#include "commands.h"

#include <proftop/session/export.h>

#include <signal.h>

static int run(const struct options *options, FILE *out, FILE *errors)
{
    struct session session;
    struct error error;
    uint64_t count;
    (void)out;
    signal(SIGXFSZ, SIG_IGN);
    int status = session_open(&session, &export_command, options, errors);
    if (!status && !export_window(session.loader, session.run,
                                  &(struct export_request){session.scope, options->output,
                                                           options->may_overwrite},
                                  &count, &error)) {
        fprintf(errors, "proftop: %s\n", error.message);
        status = EXIT_FAILED;
    }
    session_close(&session);
    return status;
}

const struct command export_command = {
    .name = "export",
    .operands = "PATH... -o FILE",
    .summary = "the window as a Chrome trace",
    .examples = "  proftop export runs/resnet50 --window step:8 -o step8.json.gz\n",
    .counts_slices = true,
    .copies_slices = true,
    .run = run,
};
