/* Walks one pass of a loop, which stands for any.
 *
 * The cells that the pass changes are carried into it as symbols. Which those are is guessed from
 * its plain stores, and the pass is walked again until the guess has held. */
#include "reader/walk/internal.h"

typedef enum cell_role { STAYS, CARRIED, FORGOTTEN } cell_role;

typedef struct loop {
    cwi_frame *frame;
    size_t header, past;
    uint32_t outer; /* the loop that it lies in */
    cwi_path entry;
    cwi_path start;   /* of a pass */
    cwi_path *before; /* what had arrived at the blocks outside the loop */
    uint8_t *roles;   /* for each cell of `entry` */
    size_t first_jump, first_sighting;
} loop;

static size_t arrival_count(const loop *job)
{
    return job->frame->function->blocks.count + 1;
}

static void guess_roles(cwi_walk *walk, loop *job)
{
    const cwi_function *function = job->frame->function;
    size_t past = function->blocks.items[job->past - 1].past;
    for (size_t i = function->blocks.items[job->header].first; i < past; i++) {
        const cwi_instruction *store = &function->instructions.items[i];
        if (store->opcode != CWI_OP_STORE || store->operands[1].kind != CWI_OPERAND_REGISTER) {
            continue;
        }
        cwi_expression value = job->frame->registers[store->operands[1].number];
        cwi_expression_node pointer = cwi_node_at(walk, value == UINT32_MAX ? CWI_FALSE : value);
        if (pointer.operation == CWI_POINTER && pointer.value == CWI_TO_PRIVATE) {
            uint32_t cell = cwi_private_cell(walk, pointer.index, 0, store->operands[0].type->size);
            if (cell < job->entry.cells.count) {
                job->roles[cell] = CARRIED;
            }
        }
    }
}

static void clear_arrivals(loop *job)
{
    for (size_t block = 0; block < arrival_count(job); block++) {
        free(job->frame->arrivals[block].cells.items);
        job->frame->arrivals[block] = (cwi_path){0};
    }
}

static void walk_pass(cwi_walk *walk, loop *job)
{
    clear_arrivals(job);
    job->frame->jumps.count = job->first_jump;
    walk->sightings.count = job->first_sighting;
    walk->loop = (uint32_t)walk->loops.count;
    if (!cwi_walk_got(walk, CWI_PUSH(walk->loops, (cwi_loop_facts){0}))) {
        return;
    }
    cwi_path_copy(walk, &job->start, &job->entry);
    for (size_t cell = 0; cell < job->start.cells.count; cell++) {
        cwi_expression *content = &job->start.cells.items[cell];
        if (*content && job->roles[cell] != STAYS) {
            *content = job->roles[cell] == CARRIED ? cwi_carry(walk, *content) : 0;
        }
    }
    cwi_path_copy(walk, &walk->path, &job->start);
    cwi_walk_blocks(walk, job->frame, job->header, job->past);
}

static cwi_expression left_in(const loop *job, size_t cell)
{
    const cwi_path *again = &job->frame->arrivals[job->header];
    return cell < again->cells.count ? again->cells.items[cell] : 0;
}

static bool roles_have_held(const cwi_walk *walk, loop *job)
{
    bool held = true;
    bool repeats = job->frame->arrivals[job->header].guard != CWI_FALSE;
    for (size_t cell = 0; repeats && cell < job->start.cells.count; cell++) {
        cwi_expression found = job->start.cells.items[cell];
        if (!found || found == left_in(job, cell) ||
            walk->privates.items[walk->cells.items[cell].object].is_gone) {
            continue;
        }
        if (job->roles[cell] == STAYS || !cwi_can_settle(walk, found, left_in(job, cell))) {
            job->roles[cell]++;
            held = false;
        }
    }
    return held;
}

static void settle(cwi_walk *walk, const loop *job)
{
    cwi_expression repeats = job->frame->arrivals[job->header].guard;
    for (size_t cell = 0; cell < job->start.cells.count; cell++) {
        cwi_expression carried = job->start.cells.items[cell];
        if (carried && job->roles[cell] == CARRIED) {
            cwi_settle(walk, carried, job->entry.cells.items[cell],
                       repeats == CWI_FALSE ? carried : left_in(job, cell));
        }
    }
    cwi_count_loop(walk, cwi_given(walk, repeats, job->entry.guard));
}

/* What a pass has computed means nothing after the loop, unless it is known which pass that was. */
static size_t forget_passes(cwi_walk *walk, loop *job)
{
    cwi_frame *frame = job->frame;
    const cwi_function *function = frame->function;
    size_t past = function->blocks.items[job->past - 1].past;
    for (size_t i = function->blocks.items[job->header].first; i < past; i++) {
        uint32_t result = function->instructions.items[i].result;
        if (result != UINT32_MAX) {
            frame->registers[result] = UINT32_MAX;
        }
    }
    frame->arrivals[job->header].guard = CWI_FALSE;
    frame->jumps.count = job->first_jump;
    if (frame->arrivals[function->blocks.count].guard != CWI_FALSE) {
        frame->result = cwi_unknown(walk, CWI_OPAQUE, CWI_ON_GUESS);
    }
    size_t exits = 0;
    for (size_t block = 0; block < arrival_count(job); block++) {
        cwi_path *exit = &frame->arrivals[block];
        exits += exit->guard != CWI_FALSE;
        for (size_t cell = 0; exit->guard != CWI_FALSE && cell < exit->cells.count; cell++) {
            bool is_gone = walk->privates.items[walk->cells.items[cell].object].is_gone;
            cwi_expression *content = &exit->cells.items[cell];
            *content = is_gone ? 0 : cwi_after_loop(walk, *content, job->outer);
        }
    }
    return exits;
}

/* A loop is taken to end. Where it has several ways out, it is not known by which. */
static void leave(cwi_walk *walk, loop *job, size_t exits)
{
    cwi_expression rest = job->entry.guard;
    for (size_t block = 0; block < arrival_count(job); block++) {
        cwi_path *exit = &job->frame->arrivals[block];
        if (exit->guard == CWI_FALSE || walk->has_stopped) {
            continue;
        }
        cwi_expression taken = --exits ? cwi_unknown(walk, 1, CWI_ON_GUESS) : CWI_TRUE;
        cwi_expression guard = cwi_both(walk, rest, taken);
        rest = cwi_if(walk, taken, CWI_FALSE, rest);
        cwi_path_merge(walk, &job->before[block], exit, guard);
        cwi_walk_got(walk, CWI_PUSH(job->frame->jumps, (cwi_jump){SIZE_MAX, block, guard}));
    }
}

static void walk_passes(cwi_walk *walk, loop *job)
{
    guess_roles(walk, job);
    do {
        walk_pass(walk, job);
    } while (cwi_walk_goes_on(walk, arrival_count(job) / 4) && !roles_have_held(walk, job));
    size_t exits = 0;
    if (!walk->has_stopped) {
        settle(walk, job);
        exits = forget_passes(walk, job);
    }
    walk->loop = job->outer;
    leave(walk, job, exits);
}

void cwi_walk_loop(cwi_walk *walk, cwi_frame *frame, size_t header)
{
    loop job = {
        .frame = frame,
        .header = header,
        .past = frame->function->blocks.items[header].loop_past,
        .outer = walk->loop,
        .entry = walk->path,
        .before = frame->arrivals,
        .roles = cwi_alloc(walk->path.cells.count, sizeof *job.roles),
        .first_jump = frame->jumps.count,
        .first_sighting = walk->sightings.count,
    };
    walk->path = (cwi_path){0};
    frame->arrivals = cwi_alloc(arrival_count(&job), sizeof *frame->arrivals);
    if (frame->arrivals && job.roles) {
        walk_passes(walk, &job);
        clear_arrivals(&job);
    }
    cwi_walk_got(walk, frame->arrivals && job.roles);
    free(frame->arrivals);
    frame->arrivals = job.before;
    free(job.roles);
    free(job.start.cells.items);
    free(job.entry.cells.items);
}
