/* The protobuf decoder and the XPlane reader. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    exercise_format(&xplane_format, bytes, size);
    return 0;
}
