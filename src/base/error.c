#include <proftop/base/error.h>

#include <stdarg.h>
#include <stdio.h>

bool fail(struct error *error, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(error->message, sizeof error->message, pattern, arguments);
    va_end(arguments);
    return false;
}
