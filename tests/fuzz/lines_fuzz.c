/* The readers of nvidia-smi's CSV and SageMaker's JSON lines. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    exercise_format(&nvidia_smi_format, bytes, size);
    exercise_format(&sagemaker_system_format, bytes, size);
    return 0;
}
