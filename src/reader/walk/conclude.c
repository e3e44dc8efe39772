/* Turns what a walk has seen into facts: one access for each address, with only the conditions that
 * a launch can decide, and only the expressions that those need. */
#include "reader/walk/internal.h"

enum { DEEPEST = 384 };

/* What has been worked out for a node of the walk. */
typedef struct note {
    cwi_expression copy; /* + 1 */
    cwi_expression possible, sure;
    uint32_t round;   /* in which those two were */
    uint16_t depends; /* + 1 */
    uint16_t depth;
} note;

typedef struct conclusion {
    cwi_walk *walk;
    CWI_ARRAY(note) notes;
    uint32_t *loop_copies; /* + 1 */
    uint32_t round;
    unsigned index_depends;
    unsigned dropped; /* what the atoms that were dropped depend on */
} conclusion;

static note *note_of(conclusion *job, cwi_expression expression)
{
    while (job->notes.count <= expression) {
        if (!cwi_walk_got(job->walk, CWI_PUSH(job->notes, (note){0}))) {
            return NULL;
        }
    }
    return &job->notes.items[expression];
}

static size_t operands_of(const cwi_walk *walk, cwi_expression_node node,
                          cwi_expression operands[3])
{
    if (node.operation == CWI_PASS || node.operation == CWI_TRIPS) {
        const cwi_loop_facts *loop = &walk->loops.items[node.index];
        memcpy(operands, (cwi_expression[]){loop->first, loop->step, loop->bound},
               3 * sizeof *operands);
        return 3;
    }
    memcpy(operands, (cwi_expression[]){node.a, node.b, node.c}, 3 * sizeof *operands);
    return cwi_operand_count(node.operation);
}

/* A carried value may have turned out to be unknown after its users were made. */
static unsigned depends_of(conclusion *job, cwi_expression expression, unsigned above)
{
    cwi_expression_node node = cwi_node_at(job->walk, expression);
    note *known = note_of(job, expression);
    if (known && above + known->depth > DEEPEST) {
        cwi_give_up(job->walk, "has an index of more steps than are followed");
    }
    if (!known || known->depends || job->walk->has_stopped) {
        return known && known->depends ? known->depends - 1U : CWI_ON_GUESS;
    }
    cwi_expression operands[3];
    unsigned depends = node.depends | (node.operation == CWI_PASS ? CWI_ON_PASS : 0U);
    unsigned depth = 0;
    for (size_t i = operands_of(job->walk, node, operands); i-- > 0;) {
        unsigned own = depends_of(job, operands[i], above + 1);
        if (job->walk->has_stopped) {
            return CWI_ON_GUESS;
        }
        depends |= node.operation == CWI_PASS ? 0 : own;
        depth = CWI_MAX(depth, job->notes.items[operands[i]].depth + 1U);
    }
    job->notes.items[expression].depends = (uint16_t)(depends + 1);
    job->notes.items[expression].depth = (uint16_t)depth;
    return depends;
}

/* Whether the guard can hold, and whether it must, whatever the atoms are that get dropped. */
static note decide(conclusion *job, cwi_expression guard)
{
    cwi_walk *walk = job->walk;
    note *known = note_of(job, guard);
    if (guard <= CWI_TRUE || !known || walk->has_stopped || known->round == job->round) {
        return known && guard > CWI_TRUE ? *known : (note){.possible = guard, .sure = guard};
    }
    cwi_expression_node node = cwi_node_at(walk, guard);
    note yes = decide(job, node.b);
    note no = decide(job, node.c);
    unsigned depends = depends_of(job, node.a, 0);
    bool is_dropped = cwi_node_at(walk, node.a).operation == CWI_UNKNOWN ||
                      ((depends & CWI_ON_UNKNOWNS) &&
                       !(job->index_depends & (CWI_ON_UNKNOWNS | (depends & CWI_ON_PASS))));
    cwi_expression atom = cwi_truth_of(walk, node.a);
    known = &job->notes.items[guard];
    known->round = job->round;
    known->possible = is_dropped ? cwi_either(walk, yes.possible, no.possible)
                                 : cwi_if(walk, atom, yes.possible, no.possible);
    known->sure =
        is_dropped ? cwi_both(walk, yes.sure, no.sure) : cwi_if(walk, atom, yes.sure, no.sure);
    job->dropped |= is_dropped ? depends : 0;
    return *known;
}

static cwi_expression copy_node(conclusion *job, cwi_expression expression)
{
    cwi_walk *walk = job->walk;
    cwi_expression_node node = cwi_node_at(walk, expression);
    node.depends = (uint16_t)depends_of(job, expression, 0);
    if (walk->has_stopped || job->notes.items[expression].copy) {
        return walk->has_stopped ? CWI_FALSE : job->notes.items[expression].copy - 1;
    }
    cwi_expression operands[3];
    cwi_expression copies[3] = {0};
    for (size_t i = 0, count = operands_of(walk, node, operands); i < count; i++) {
        copies[i] = copy_node(job, operands[i]);
    }
    if (node.operation == CWI_PASS || node.operation == CWI_TRIPS) {
        cwi_loop_facts loop = walk->loops.items[node.index];
        loop.first = copies[0];
        loop.step = copies[1];
        loop.bound = copies[2];
        if (!job->loop_copies[node.index] &&
            cwi_walk_got(walk, CWI_PUSH(walk->facts->loops, loop))) {
            job->loop_copies[node.index] = (uint32_t)walk->facts->loops.count;
        }
        node.index = job->loop_copies[node.index] - 1;
    }
    bool has_value = node.operation == CWI_CONSTANT || node.operation == CWI_SCALAR ||
                     node.operation == CWI_IMAGE_SIZE;
    node.value = has_value ? node.value : 0;
    node.loop = 0;
    node.a = copies[0];
    node.b = copies[1];
    node.c = copies[2];
    cwi_walk_got(walk, CWI_PUSH(walk->facts->nodes, node));
    job->notes.items[expression].copy = (uint32_t)walk->facts->nodes.count;
    return walk->has_stopped ? CWI_FALSE : job->notes.items[expression].copy - 1;
}

static bool same_place(const cwi_access_facts *a, const cwi_access_facts *b)
{
    return a->parameter == b->parameter && a->offset == b->offset && a->length == b->length &&
           a->certainty == b->certainty && a->accumulates == b->accumulates;
}

/* A few writes in other branches do not count. */
static void note_late_reads(cwi_walk *walk)
{
    enum { MOST_WRITES = 4 };
    const cwi_sighting *all = walk->sightings.items;
    const cwi_sighting *end = all + walk->sightings.count;
    const cwi_sighting *writes[MOST_WRITES];
    size_t count = 0;
    bool is_simple = true;
    for (const cwi_sighting *at = all; at < end && is_simple; at++) {
        is_simple = !at->access.writes || (count < MOST_WRITES && !at->is_in_loop);
        if (at->access.writes && is_simple) {
            writes[count++] = at;
        }
    }
    for (const cwi_sighting *at = all; at < end; at++) {
        const cwi_access_facts *read = &at->access;
        if (!read->reads || read->reads_first || read->parameter >= 64) {
            continue;
        }
        bool is_late = !is_simple;
        for (size_t i = 0; !is_late && i < count && writes[i] < at; i++) {
            is_late = cwi_both(walk, writes[i]->access.guard, read->guard) != CWI_FALSE;
        }
        walk->facts->late_reads |= (uint64_t)is_late << read->parameter;
    }
}

/* A read of what the work-item has surely written itself needs nothing more. */
static void drop_own_reads(cwi_walk *walk)
{
    cwi_sighting *all = walk->sightings.items;
    for (size_t i = 0; i < walk->sightings.count; i++) {
        cwi_access_facts *read = &all[i].access;
        cwi_expression written = CWI_FALSE;
        for (size_t j = 0; j < i && !read->writes && read->certainty == CWI_CERTAIN; j++) {
            if (same_place(read, &all[j].access) && !all[j].access.reads) {
                written = cwi_either(walk, written, all[j].access.guard);
            }
        }
        read->guard = cwi_implies(walk, read->guard, written) ? CWI_FALSE : read->guard;
    }
}

static void merge_sightings(cwi_walk *walk, bool across_kinds)
{
    cwi_sighting *all = walk->sightings.items;
    for (size_t i = 0; i < walk->sightings.count; i++) {
        cwi_access_facts *later = &all[i].access;
        for (size_t j = 0; j < i && later->guard != CWI_FALSE; j++) {
            cwi_access_facts *first = &all[j].access;
            bool is_alike = across_kinds
                                ? first->guard == later->guard
                                : first->reads == later->reads && first->writes == later->writes;
            if (is_alike && first->guard != CWI_FALSE && same_place(first, later)) {
                cwi_expression guard = cwi_either(walk, first->guard, later->guard);
                first->reads_first &= guard == first->guard;
                first->guard = guard;
                first->reads |= later->reads;
                first->writes |= later->writes;
                first->is_padded |= later->is_padded;
                later->guard = CWI_FALSE;
            }
        }
    }
}

static void add_access(conclusion *job, cwi_access_facts access, cwi_expression guard,
                       cwi_certainty certainty)
{
    access.certainty = (uint8_t)CWI_MIN(access.certainty, certainty);
    access.guard = copy_node(job, guard);
    access.offset = copy_node(job, access.offset);
    access.length = copy_node(job, access.length);
    cwi_walk_got(job->walk, CWI_PUSH(job->walk->facts->accesses, access));
}

/* A condition on unknowns can narrow only an index that has some too, or a loop's counter. */
static void add_sighting(conclusion *job, const cwi_sighting *sighting)
{
    cwi_access_facts access = sighting->access;
    job->walk->location = sighting->location;
    access.line = cwi_listing_line(job->walk->listing, sighting->location);
    job->round++;
    job->dropped = 0;
    job->index_depends = depends_of(job, access.offset, 0);
    note guard = decide(job, access.guard);
    if (guard.sure != CWI_FALSE) {
        add_access(job, access, guard.sure, CWI_CERTAIN);
    }
    if (guard.possible != guard.sure) {
        add_access(job, access, guard.possible,
                   job->dropped == CWI_ON_MEMORY ? CWI_FOR_SOME_DATA : CWI_PERHAPS);
    }
}

void cwi_conclude(cwi_walk *walk)
{
    conclusion job = {.walk = walk, .loop_copies = cwi_alloc(walk->loops.count, sizeof(uint32_t))};
    if (job.loop_copies && !walk->has_stopped) {
        walk->facts->contraction = cwi_contraction_of(&walk->floats);
        note_late_reads(walk);
        drop_own_reads(walk);
        merge_sightings(walk, false);
        merge_sightings(walk, true);
        copy_node(&job, CWI_FALSE);
        copy_node(&job, CWI_TRUE);
        for (size_t parameter = 0; parameter < walk->facts->parameter_count; parameter++) {
            for (size_t i = 0; i < walk->sightings.count && !walk->has_stopped; i++) {
                const cwi_sighting *sighting = &walk->sightings.items[i];
                if (sighting->access.parameter == parameter && sighting->access.guard) {
                    add_sighting(&job, sighting);
                }
            }
        }
    }
    cwi_walk_got(walk, job.loop_copies);
    free(job.loop_copies);
    free(job.notes.items);
}
