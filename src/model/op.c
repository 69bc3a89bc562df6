#include <proftop/model/op.h>

const char *side_name(enum side side)
{
    static const char *const names[] = {"device", "host", "python", "none"};
    return names[side];
}

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_OPERATOR] = "operator",
        [ROLE_COMPUTE] = "compute",
        [ROLE_COMMUNICATION] = "communication",
        [ROLE_COPY] = "copy",
        [ROLE_LAUNCH] = "runtime call",
        [ROLE_SYNC] = "sync",
        [ROLE_INPUT] = "input",
        [ROLE_STEP] = "step",
        [ROLE_ANNOTATION] = "annotation",
        [ROLE_PYTHON] = "Python",
        [ROLE_CONTROL] = "control flow",
        [ROLE_MARKER] = "marker",
        [ROLE_ARRIVAL] = "arrival",
    };
    return names[role];
}
