#include "ascii.h"

#include <uchar.h>

uint32_t ascii_stand_in(uint32_t code)
{
    /* Pairs of a glyph and its stand-in. */
    static const char32_t pairs[] = U"▁.▂.▃:▄:▅+▆+▇#█#▉#▊#▋#▌=▍=▎-▏|░.▒:▓+▚x≡=·.◆*•*‹<…~×x"
                                    U"▸>▾v▼v▲^╱/─-━=│|┃#┊:┌+┐+└+┘+µu┤|●*○o";
    for (const char32_t *pair = pairs; code >= 0x80 && *pair; pair += 2)
        if (pair[0] == code)
            return pair[1];
    if (code >> 8 == U'⠁' >> 8)
        return code & 0x1b ? code & 0xe4 ? ':' : '\'' : '.';
    return code < 0x80 ? code : '?';
}
