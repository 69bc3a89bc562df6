#include "commands.h"

#include <proftop/base/units.h>

#include <string.h>

const struct command *const commands[] = {
    &info_command,   &ops_command,  &stats_command,  &steps_command,  &scalars_command,
    &report_command, &diff_command, &export_command, &record_command, NULL};

const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

bool is_for_people(const struct options *options)
{
    return options->format == AS_TEXT || options->format == AS_MARKDOWN;
}

struct cell step_part_cell(enum step_part part)
{
    const char *name = step_part_name(part);
    return shown_as(text_cell(atom_from(name)),
                    phrase_printf("%s%s", step_part_is_idle(part) ? "idle: " : "", name).text);
}

void add_window_fact(const struct question *question, struct document *document)
{
    struct span window = span_shift(question->scope.window, -question->run->extent.from);
    int64_t length = span_length(window), resolution = length / 1000;
    document_add_fact(document, NULL, "Window",
                      text_cell(atom_printf("%s to %s (%s)",
                                            format_offset(window.from, window.to, resolution).text,
                                            format_offset(window.to, window.to, resolution).text,
                                            question->options->window ? format_duration(length).text
                                                                      : "the whole run")));
}
