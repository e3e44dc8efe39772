/* Truths, as a decision diagram whose atoms stand in the order in which they were made. Equal
 * truths are so one node, and the guards of two branches add up to the one that they came from. */
#include "base/hash.h"
#include "reader/walk/internal.h"

enum { MEMOS = 1024 };

static cwi_expression branch(cwi_walk *walk, cwi_expression atom, cwi_expression yes,
                             cwi_expression no)
{
    if (yes == no) {
        return yes;
    }
    return cwi_make(walk, (cwi_expression_node){
                              .operation = CWI_BRANCH, .bits = 1, .a = atom, .b = yes, .c = no});
}

cwi_expression cwi_truth_of(cwi_walk *walk, cwi_expression atom)
{
    return branch(walk, atom, CWI_TRUE, CWI_FALSE);
}

static cwi_expression first_atom(const cwi_walk *walk, cwi_expression truth)
{
    return truth > CWI_TRUE ? cwi_node_at(walk, truth).a : UINT32_MAX;
}

static cwi_expression assuming(const cwi_walk *walk, cwi_expression truth, cwi_expression atom,
                               bool holds)
{
    if (first_atom(walk, truth) != atom) {
        return truth;
    }
    return holds ? cwi_node_at(walk, truth).b : cwi_node_at(walk, truth).c;
}

/* NULL once the walk has stopped. */
static cwi_truth_memo *memo_of(cwi_walk *walk, cwi_expression a, cwi_expression b, cwi_expression c)
{
    if (!walk->memos) {
        walk->memos = cwi_alloc(MEMOS, sizeof *walk->memos);
    }
    if (!cwi_walk_got(walk, walk->memos) || !cwi_walk_goes_on(walk, 1)) {
        return NULL;
    }
    return &walk->memos[cwi_hash_word(cwi_hash_word(0, (uint64_t)a << 32 | b), c) % MEMOS];
}

cwi_expression cwi_if(cwi_walk *walk, cwi_expression truth, cwi_expression a, cwi_expression b)
{
    if (truth <= CWI_TRUE || a == b) {
        return truth == CWI_FALSE ? b : a;
    }
    cwi_truth_memo *memo = memo_of(walk, truth, a, b);
    if (!memo || (memo->a == truth && memo->b == a && memo->c == b)) {
        return memo ? memo->result : CWI_FALSE;
    }
    cwi_expression atom = CWI_MIN(first_atom(walk, a), first_atom(walk, b));
    atom = CWI_MIN(atom, first_atom(walk, truth));
    cwi_expression sides[2];
    for (int holds = 0; holds <= 1; holds++) {
        sides[holds] = cwi_if(walk, assuming(walk, truth, atom, holds),
                              assuming(walk, a, atom, holds), assuming(walk, b, atom, holds));
    }
    *memo = (cwi_truth_memo){truth, a, b, branch(walk, atom, sides[1], sides[0])};
    return memo->result;
}

cwi_expression cwi_given(cwi_walk *walk, cwi_expression truth, cwi_expression given)
{
    if (truth <= CWI_TRUE || given <= CWI_TRUE || truth == given) {
        return truth == given && given != CWI_FALSE ? CWI_TRUE : truth;
    }
    cwi_truth_memo *memo = memo_of(walk, truth, given, UINT32_MAX);
    if (!memo || (memo->a == truth && memo->b == given && memo->c == UINT32_MAX)) {
        return memo ? memo->result : CWI_FALSE;
    }
    cwi_expression atom = CWI_MIN(first_atom(walk, truth), first_atom(walk, given));
    cwi_expression yes = assuming(walk, given, atom, true);
    cwi_expression no = assuming(walk, given, atom, false);
    cwi_expression result = CWI_FALSE;
    if (first_atom(walk, truth) != atom) {
        result = cwi_given(walk, truth, cwi_either(walk, yes, no));
    } else if (yes == CWI_FALSE || no == CWI_FALSE) {
        result = cwi_given(walk, assuming(walk, truth, atom, no == CWI_FALSE), yes | no);
    } else {
        yes = cwi_given(walk, assuming(walk, truth, atom, true), yes);
        no = cwi_given(walk, assuming(walk, truth, atom, false), no);
        result = branch(walk, atom, yes, no);
    }
    *memo = (cwi_truth_memo){truth, given, UINT32_MAX, result};
    return result;
}
