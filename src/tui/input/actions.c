#include "actions.h"

#include "keys.h"

const struct binding bindings[NO_ACTION] = {
#define AS_BINDING(name, keys, where, group, help) {keys, where, group, help},
    ACTIONS(AS_BINDING)
#undef AS_BINDING
};

enum action action_for_key(uint32_t key, unsigned where)
{
    for (enum action action = 0; action < NO_ACTION; action++) {
        const char *names = bindings[action].keys;
        while (bindings[action].where & where && *names)
            if (next_named_key(&names) == key)
                return action;
    }
    return NO_ACTION;
}
