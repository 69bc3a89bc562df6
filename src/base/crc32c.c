#include <proftop/base/crc32c.h>

#include <proftop/base/hash.h>

#include <pthread.h>
#include <stdbool.h>

#if defined(__x86_64__)
#include <nmmintrin.h>
#define WITH_INSTRUCTION __attribute__((target("sse4.2")))
#define HAS_INSTRUCTION() __builtin_cpu_supports("sse4.2")
#define ADD_WORD(crc, word) (uint32_t) _mm_crc32_u64(crc, word)
#define ADD_BYTE(crc, byte) _mm_crc32_u8(crc, byte)
#elif defined(__aarch64__) && !defined(__clang__)
#include <arm_acle.h>
#include <sys/auxv.h>
#define WITH_INSTRUCTION __attribute__((target("+crc")))
#define HAS_INSTRUCTION() (getauxval(AT_HWCAP) & HWCAP_CRC32)
#define ADD_WORD(crc, word) __crc32cd(crc, word)
#define ADD_BYTE(crc, byte) __crc32cb(crc, byte)
#endif

static uint32_t table[256];

static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0x82f63b78 : 0);
    }
}

uint32_t crc32c_portable(const char *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++)
        crc = crc >> 8 ^ table[(crc ^ (uint8_t)bytes[i]) & 0xff];
    return ~crc;
}

#ifdef WITH_INSTRUCTION
static WITH_INSTRUCTION uint32_t crc32c_by_instruction(const char *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (; length >= 8; bytes += 8, length -= 8)
        crc = ADD_WORD(crc, load_u64(bytes));
    for (; length; length--)
        crc = ADD_BYTE(crc, (uint8_t)*bytes++);
    return ~crc;
}
#endif

uint32_t crc32c(const char *bytes, size_t length)
{
#ifdef WITH_INSTRUCTION
    if (HAS_INSTRUCTION())
        return crc32c_by_instruction(bytes, length);
#endif
    return crc32c_portable(bytes, length);
}
