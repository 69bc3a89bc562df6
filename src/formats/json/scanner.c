#include "one_byte.h"

#include "event_scan.h"

const struct scanner portable_scanner = {"portable", scan_event};

const struct scanner *const *available_scanners(void)
{
#if defined(__x86_64__)
    static const struct scanner *const all[] = {&avx2_scanner, &sse2_scanner, &portable_scanner,
                                                NULL};
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? all : all + 1;
#elif defined(__AARCH64EL__)
    static const struct scanner *const all[] = {&neon_scanner, &portable_scanner, NULL};
    return all;
#else
    static const struct scanner *const all[] = {&portable_scanner, NULL};
    return all;
#endif
}
