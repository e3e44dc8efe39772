/* The simulated user's reads, writes and maps, each compared with the reference. */
#include "sim/world.h"

typedef struct access {
    run_record *record;
    size_t data;
    cw_box box;
    const cell *before;
    const cell *after;
    unsigned outer; /* the accesses that this one is nested in, through callbacks */
} access;

bool may_deadlock(const world *w)
{
    bool holds_map = w->accessing != 0;
    for (size_t i = 0; i < WORLD_MAX_MAPS; i++) {
        holds_map |= w->maps[i].record != NULL;
    }
    return holds_map;
}

static access begin(world *w, size_t data, cw_box box, cw_mode mode, const char *verb)
{
    access made = {new_record(w), data, box, .outer = w->accessing};
    narrate(w, "run %zu: %s %c, %zux%zux%zu at %zu,%zu,%zu, mode %d", made.record->number, verb,
            (char)('a' + data), box.extent[0], box.extent[1], box.extent[2], box.origin[0],
            box.origin[1], box.origin[2], mode);
    made.record->may_deadlock = may_deadlock(w);
    made.before = expect_access(w, made.record, data, box, mode);
    made.after = w->contents[data];
    w->accessing |= 1U << data;
    return made;
}

static void fail(world *w, const access *made, cw_status status)
{
    if (w->contents[made->data] == made->after) {
        retract_access(w, made->data, made->before);
    }
    note_end(made->record, status, cw_data_error(w->objects.data[made->data]));
}

/* The view of a box in packed memory. */
static cw_view packed_view(uint32_t *words, cw_box box)
{
    return (cw_view){words, box, box.extent[0], box.extent[0] * box.extent[1], NULL};
}

/* Compares the view with `expected` and then stores `next` in it; either may be NULL. */
static void visit(world *w, const run_record *record, size_t data, const cw_view *view,
                  const cell *expected, const cell *next)
{
    const plan_data *described = &w->plan.data[data];
    const size_t *extent = view->box.extent;
    size_t row_words = extent[0] * described->channels;
    size_t index = 0;
    plan_spans spans;
    plan_box_spans(&spans, described, view->box);
    FOR_EACH_WORD(word, &spans, described->channels)
    {
        size_t row = index / row_words;
        size_t element = row % extent[1] * view->row_pitch + row / extent[1] * view->slice_pitch;
        uint32_t *at =
            (uint32_t *)view->pointer + element * described->channels + index % row_words;
        if (expected && *at != expected[word].value) {
            violation(w, VIOLATION_VALUE, "access %zu: word %zu of %c is not the version of run %u",
                      record->number, word, (char)('a' + data), expected[word].writer);
        }
        if (next) {
            *at = next[word].value;
        }
        index++;
    }
}

cw_status read_box(world *w, size_t data, cw_box box)
{
    uint32_t *words = world_alloc(w, plan_words(&w->plan.data[data]), sizeof *words);
    access made = begin(w, data, box, CW_READ, "read");
    cw_status status = cw_data_read(w->objects.data[data], box, words);
    w->accessing = made.outer;
    if (status == CW_OK) {
        cw_view view = packed_view(words, box);
        visit(w, made.record, data, &view, made.before, NULL);
    }
    note_end(made.record, status, cw_data_error(w->objects.data[data]));
    return status;
}

void write_box(world *w, size_t data, cw_box box)
{
    uint32_t *words = world_alloc(w, plan_words(&w->plan.data[data]), sizeof *words);
    access made = begin(w, data, box, CW_WRITE, "write");
    cw_view view = packed_view(words, box);
    visit(w, made.record, data, &view, NULL, made.after);
    cw_status status = cw_data_write(w->objects.data[data], box, words);
    w->accessing = made.outer;
    if (status == CW_OK) {
        note_end(made.record, status, "");
    } else {
        fail(w, &made, status);
    }
}

void map_box(world *w, held_map *map, size_t data, cw_box box, cw_mode mode)
{
    const plan_data *described = &w->plan.data[data];
    access made = begin(w, data, box, mode, "map");
    cw_view view;
    cw_status status = cw_data_map(w->objects.data[data], box, mode, &view);
    w->accessing = made.outer;
    if (status != CW_OK) {
        fail(w, &made, status);
        return;
    }
    visit(w, made.record, data, &view, mode == CW_WRITE ? NULL : made.before,
          mode == CW_READ ? NULL : made.after);
    size_t first =
        box.origin[0] + box.origin[1] * view.row_pitch + box.origin[2] * view.slice_pitch;
    uintptr_t array = (uintptr_t)view.pointer - first * described->channels * sizeof(uint32_t);
    *map = (held_map){made.record, data, view, made.after,
                      take_hold(w, array, described, box, mode != CW_READ)};
}

void unmap_box(world *w, held_map *map)
{
    held_map held = *map;
    if (!held.record) {
        return;
    }
    map->record = NULL;
    visit(w, held.record, held.data, &held.view, held.contents, NULL);
    let_go(w, held.flight);
    note_end(held.record, CW_OK, "");
    cw_data_unmap(&held.view);
}
