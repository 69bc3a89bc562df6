#include <proftop/io/waiting.h>

static _Thread_local bool is_allowed = true;

void set_may_wait_for_disk(bool may_wait)
{
    is_allowed = may_wait;
}

bool may_wait_for_disk(void)
{
    return is_allowed;
}
