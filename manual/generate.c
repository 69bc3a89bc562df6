/* Run by the build, with the name of the file to write. */
#include "generate.h"

#include <string.h>

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";
    if (strcmp(name, "proftop") == 0)
        write_bash_completion();
    else if (strcmp(name, "_proftop") == 0)
        write_zsh_completion();
    else if (strcmp(name, "proftop.fish") == 0)
        write_fish_completion();
    else if (strcmp(name, "proftop.1") != 0 || !write_man_page(stdin))
        return EXIT_USAGE;
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_DONE : EXIT_FAILED;
}
