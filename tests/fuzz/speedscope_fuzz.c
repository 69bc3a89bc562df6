/* The speedscope reader, and with it the lenient JSON walker. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    exercise_format(&speedscope_format, bytes, size);
    return 0;
}
