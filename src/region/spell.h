/* Spells a pattern in the syntax of a job. That has no clipping and no fractions, so the text may
 * hold more than the pattern does. */
#ifndef CWI_REGION_SPELL_H
#define CWI_REGION_SPELL_H

#include "base/text.h"
#include "region/pattern.h"

typedef struct cwi_spelling {
    cwi_pattern pattern; /* what the text says */
    cwi_grid grid;
    const size_t *origin; /* the global work offset */
} cwi_spelling;

cwi_spelling cwi_spelling_of(const cwi_pattern *pattern, cwi_grid grid, const size_t range[3],
                             const size_t origin[3]);

/* Whether it could be declared as a write, and would then say just what `pattern` does. */
bool cwi_spells_write(const cwi_spelling *spelling, const cwi_pattern *pattern);

bool cwi_spells_whole(const cwi_spelling *spelling);

/* Such as "at: [x, y], halo: 1". As an item of a list, it is in braces or has only its entries. */
void cwi_spell(const cwi_spelling *spelling, bool is_read, bool is_item, cwi_text *text);

#endif
