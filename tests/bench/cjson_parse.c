/* The peer that builds a tree of the whole file, and does nothing with it. */
#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file || fseek(file, 0, SEEK_END) != 0)
        return 1;
    size_t size = (size_t)ftell(file);
    char *text = calloc(size + 1, 1);
    rewind(file);
    /* Freeing the tree would count against it. */
    _exit(!text || fread(text, 1, size, file) != size || !cJSON_Parse(text));
}
