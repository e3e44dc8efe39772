/* The sequential meaning: what each task must find, were all run one at a time and none to fail.
 *
 * Contents are never changed in place, so every task keeps the version that it has to see. */
#include "sim/heap.h"
#include "sim/world.h"

#include <stdlib.h>

run_record *new_record(world *w)
{
    if (w->run_count + 1 == WORLD_MAX_RUNS) {
        abort();
    }
    settle_borrowed(w);
    run_record *record = world_alloc(w, 1, sizeof *record);
    record->world = w;
    record->number = ++w->run_count;
    record->status = CW_PENDING;
    w->runs[record->number] = record;
    return record;
}

uint32_t tag_of(const run_record *record, size_t task, size_t word)
{
    return scramble((uint32_t)(record->number * PLAN_MAX_TASKS + task), (uint32_t)word);
}

static cell *next_version(world *w, size_t data)
{
    size_t words = plan_words(&w->plan.data[data]);
    cell *cells = world_alloc(w, words, sizeof *cells);
    if (w->contents[data]) {
        memcpy(cells, w->contents[data], words * sizeof *cells);
    }
    w->contents[data] = cells;
    return cells;
}

void expect_initial_contents(world *w, size_t data, uint32_t *words)
{
    cell *cells = next_version(w, data);
    bool written = w->plan.data[data].origin != PLAN_UNWRITTEN;
    uint32_t key = (uint32_t)roll(&w->dice);
    for (size_t word = 0; written && word < plan_words(&w->plan.data[data]); word++) {
        words[word] = scramble(key, (uint32_t)word);
        cells[word] = (cell){.value = words[word], .written = true};
    }
}

void accumulate(uint32_t *words, size_t stride, const run_record *record, size_t task,
                const plan_access *access, const plan_part *part)
{
    const plan *of = &record->world->plan;
    size_t count = plan_words(&of->data[access->data]);
    plan_spans items;
    plan_items(&items, &of->tasks[task], part);
    FOR_EACH_WORD(item, &items, count ? 1 : 0)
    {
        uint32_t contribution = tag_of(record, task, item);
        uint32_t *word = &words[contribution % count * stride];
        *word = plan_reduce(access->mode, *word, contribution);
    }
}

/* Notes where the words come from, and returns whether all of them were ever written. */
static bool note_sources(run_record *record, const cell *cells, const plan_spans *spans,
                         size_t channels)
{
    bool written = true;
    FOR_EACH_WORD(word, spans, channels)
    {
        written &= cells[word].written;
        record->sources[cells[word].writer] = true;
    }
    return written;
}

/* A run that writes borrowed data answers for all of the array being current after it. */
static void expect_return(world *w, run_record *record, size_t data)
{
    if (w->objects.borrowed[data]) {
        plan_spans spans;
        plan_box_spans(&spans, &w->plan.data[data], cw_box_all());
        note_sources(record, w->contents[data], &spans, w->plan.data[data].channels);
    }
}

static void expect_read(world *w, run_record *record, const plan_task *task,
                        const plan_access *access, const cw_region *region)
{
    const plan_data *data = &w->plan.data[access->data];
    const cell *cells = w->contents[access->data];
    plan_spans spans;
    plan_covered(&spans, data, region, task);
    if (!note_sources(record, cells, &spans, data->channels)) {
        record->may_read_unwritten = true;
        plan_touched(&spans, data, region, task, &task->whole);
        record->reads_unwritten |= !note_sources(record, cells, &spans, data->channels);
    }
}

/* An update that the signature implied starts at zero where nothing was ever written. */
static void start_at_zero(world *w, const plan_task *task, const plan_access *access)
{
    if (access->automatic && access->mode == CW_UPDATE && volume_of(task->whole.extent)) {
        cell *cells = next_version(w, access->data);
        for (size_t word = 0; word < plan_words(&w->plan.data[access->data]); word++) {
            cells[word].value = cells[word].written ? cells[word].value : 0;
            cells[word].written = true;
        }
    }
}

static void expect_copy(const plan *of, const plan_task *task, const cell *source, cell *target)
{
    const plan_data *from = &of->data[task->accesses[0].data];
    uint32_t values[4 * PLAN_MAX_ELEMENTS] = {0};
    size_t count = 0;
    plan_spans spans;
    plan_covered(&spans, from, &task->accesses[0].region, task);
    FOR_EACH_WORD(word, &spans, from->channels)
    {
        values[count++] = source[word].value;
    }
    count = 0;
    plan_covered(&spans, &of->data[task->accesses[1].data], &task->accesses[1].region, task);
    FOR_EACH_WORD(word, &spans, from->channels)
    {
        target[word].value = values[count++];
    }
}

static void expect_write(world *w, run_record *record, size_t number, const plan_access *access)
{
    const plan_task *task = &w->plan.tasks[number];
    const task_record *expected = &record->tasks[number - record->graph->first_task];
    const plan_data *data = &w->plan.data[access->data];
    cell *cells = next_version(w, access->data);
    plan_spans spans;
    plan_covered(&spans, data, &access->region, task);
    FOR_EACH_WORD(word, &spans, data->channels)
    {
        cells[word].writer = (uint8_t)record->number;
        cells[word].written = true;
    }
    if (plan_reduces(access)) {
        accumulate(&cells->value, sizeof *cells / sizeof cells->value, record, number, access,
                   &task->whole);
    } else if (task->kind == PLAN_COPY) {
        expect_copy(&w->plan, task, expected->inputs[0], cells);
    } else {
        plan_touched(&spans, data, &access->region, task, &task->whole);
        FOR_EACH_WORD(word, &spans, data->channels)
        {
            cells[word].value =
                task->kind == PLAN_FILL
                    ? plan_fill_word(task, number, expected->salt, word % data->channels)
                    : tag_of(record, number, word);
        }
    }
}

static void expect_task(world *w, run_record *record, size_t number)
{
    const plan_task *task = &w->plan.tasks[number];
    task_record *expected = &record->tasks[number - record->graph->first_task];
    expected->salt = w->salts[number];
    for (size_t i = 0; i < task->access_count; i++) {
        start_at_zero(w, task, &task->accesses[i]);
    }
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        record->data |= 1U << access->data;
        expected->inputs[i] = w->contents[access->data];
        for (size_t read = 0; plan_read_region(access, read); read++) {
            expect_read(w, record, task, access, plan_read_region(access, read));
        }
        if (plan_reduces(access)) {
            expect_read(w, record, task, access, &access->region);
        }
        if (task->kind == PLAN_KERNEL &&
            memcmp(task->asked_range, task->whole.extent, sizeof task->asked_range) != 0) {
            /* What a rounded-up launch might not overwrite is kept, and so may be found lost. */
            plan_spans spans;
            plan_covered(&spans, &w->plan.data[access->data], &access->region, task);
            note_sources(record, expected->inputs[i], &spans, w->plan.data[access->data].channels);
        }
    }
    for (size_t i = 0; i < task->access_count; i++) {
        if (task->accesses[i].mode != CW_READ) {
            expect_write(w, record, number, &task->accesses[i]);
        }
    }
}

void expect_run(world *w, run_record *record)
{
    const cell *before[PLAN_MAX_DATA];
    memcpy(before, w->contents, sizeof before);
    record->tasks = world_alloc(w, record->task_count, sizeof *record->tasks);
    for (size_t i = 0; i < record->task_count; i++) {
        expect_task(w, record, record->graph->first_task + i);
    }
    for (size_t data = 0; data < w->plan.data_count; data++) {
        if (w->contents[data] != before[data]) {
            expect_return(w, record, data);
        }
    }
}

const cell *expect_access(world *w, run_record *record, size_t data, cw_box box, cw_mode mode)
{
    const cell *before = w->contents[data];
    size_t channels = w->plan.data[data].channels;
    plan_spans spans;
    plan_box_spans(&spans, &w->plan.data[data], box);
    record->data = 1U << data;
    if (mode != CW_WRITE && !note_sources(record, before, &spans, channels)) {
        record->reads_unwritten = record->may_read_unwritten = true;
    }
    if (mode != CW_READ) {
        cell *cells = next_version(w, data);
        FOR_EACH_WORD(word, &spans, channels)
        {
            cells[word] = (cell){tag_of(record, 0, word), (uint8_t)record->number, true};
        }
        expect_return(w, record, data);
    }
    return before;
}

void retract_access(world *w, size_t data, const cell *before)
{
    cell *cells = next_version(w, data);
    for (size_t word = 0; word < plan_words(&w->plan.data[data]); word++) {
        cells[word].value = before[word].value;
        cells[word].written = before[word].written;
    }
}

typedef enum usage { UNUSED, IN_USE, USED_WELL, USED_AND_FAILED } usage;

/* What runs have done with the data since it was last settled. */
static usage usage_of(const world *w, size_t data)
{
    usage found = UNUSED;
    for (size_t run = w->settled_at[data] + 1; run <= w->run_count; run++) {
        run_record *record = w->runs[run];
        if (record->data >> data & 1) {
            if (is_pending(record)) {
                return IN_USE;
            }
            found = CWI_MAX(found, record->status == CW_OK ? USED_WELL : USED_AND_FAILED);
        }
    }
    return found;
}

static void settle(world *w, size_t data, usage used)
{
    const uint32_t *array = w->objects.borrowed[data];
    let_go(w, take_hold(w, (uintptr_t)array, &w->plan.data[data], cw_box_all(), true));

    /* A result may stay on its device while a later run is pending, and be lost with that run. */
    bool may_be_lost = used == USED_AND_FAILED && (w->lost || heap_has_failed());
    cell *cells = next_version(w, data);
    for (size_t word = 0; word < plan_words(&w->plan.data[data]); word++) {
        size_t writer = cells[word].writer;
        bool is_promised = !writer || (w->runs[writer]->status == CW_OK && !may_be_lost);
        if (is_promised && cells[word].value != array[word]) {
            violation(w, VIOLATION_VALUE, "word %zu of borrowed %c lacks what run %zu wrote", word,
                      (char)('a' + data), writer);
        }
        cells[word] = (cell){.value = array[word], .written = true};
    }
    w->settled_at[data] = w->run_count;
}

void settle_borrowed(world *w)
{
    for (size_t data = 0; data < w->plan.data_count; data++) {
        usage used = w->objects.borrowed[data] ? usage_of(w, data) : UNUSED;
        if (used >= USED_WELL) {
            settle(w, data, used);
        }
    }
}

void scribble_on(world *w, size_t data)
{
    settle_borrowed(w);
    if (w->objects.borrowed[data] && usage_of(w, data) == UNUSED) {
        narrate(w, "change borrowed %c", (char)('a' + data));
        expect_initial_contents(w, data, w->objects.borrowed[data]);
    }
}
