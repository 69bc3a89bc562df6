/* The record framing of event files, and the messages inside. */
#include "exercise.h"

#include <proftop/base/crc32c.h>
#include <proftop/base/hash.h>

enum { LENGTH_SIZE = 8, CHECKSUM_SIZE = 4, FRAME_SIZE = LENGTH_SIZE + 2 * CHECKSUM_SIZE };

static void put_checksum_after(char *bytes, size_t length)
{
    uint32_t crc = crc32c(bytes, length), masked = (crc >> 15 | crc << 17) + 0xa282ead8;
    memcpy(bytes + length, &masked, sizeof masked);
}

/* A mutation never passes a checksum by luck, so it would not reach the decoder. */
static void mend_checksums(char *bytes, size_t size)
{
    while (size >= FRAME_SIZE) {
        uint64_t length = MIN(load_u64(bytes), size - FRAME_SIZE);
        memcpy(bytes, &length, sizeof length);
        put_checksum_after(bytes, LENGTH_SIZE);
        put_checksum_after(bytes + LENGTH_SIZE + CHECKSUM_SIZE, length);
        bytes += FRAME_SIZE + length;
        size -= FRAME_SIZE + length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *mended = duplicate(bytes, size, 1);
    mend_checksums(mended, size);
    exercise_format(&event_file_format, bytes, size);
    exercise_format(&event_file_format, (const uint8_t *)mended, size);
    free(mended);
    return 0;
}
