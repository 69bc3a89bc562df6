/* The event scanner, the Chrome reader and its dialects. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    exercise_format(&chrome_format, bytes, size);
    return 0;
}
