/* Draws launches that mostly suit their kernel, and sometimes do not. */
#include "generated/launch.h"

#include <stdio.h>

size_t scalar_bytes(const scalars *of, size_t position, void *to)
{
    const int32_t words[] = {of->size[0], of->size[1], of->size[2], of->k, of->m, (int32_t)of->u};
    const int32_t shape[] = {of->size[0], of->size[1], of->k};
    size_t bytes = position == AT_S ? 12 : position == AT_P ? 8 : 4;
    memcpy(to, position >= AT_S ? shape : &words[position - AT_W], bytes);
    return bytes;
}

static int32_t draw_k(dice *source)
{
    return (int32_t)roll_below(source, 6) - (roll_percent(source, 25) ? 4 : 0);
}

static uint32_t draw_u(dice *source)
{
    static const uint32_t edges[] = {0, 0, 128, 256, 32768, 65536, 0x80000000U};
    uint32_t small = (uint32_t)roll_below(source, 8);
    return roll_percent(source, 50) ? small : ROLL_ONE_OF(source, edges) + 2 - small;
}

static void draw_scalars(scalars *out, size_t rank, dice *source)
{
    static const size_t largest[3][3] = {{32, 5, 3}, {10, 8, 4}, {6, 5, 4}};
    for (size_t axis = 0; axis < 3; axis++) {
        size_t most = largest[rank - 1][axis];
        size_t size = roll_between(source, roll_percent(source, 10) ? 1 : 2, most);
        out->size[axis] = (int32_t)(roll_percent(source, 25) ? (size + 3) / 4 * 4 : size);
    }
    out->k = draw_k(source);
    out->m = (int32_t)roll_between(source, 1, 4);
    out->u = draw_u(source);
}

void vary_scalars(scalars *changed, dice *source)
{
    size_t which = roll_below(source, 6);
    if (which < 3) {
        changed->size[which] += roll_percent(source, 50) ? 1 : -1;
    } else if (which == 3) {
        changed->k = draw_k(source);
    } else if (which == 4) {
        changed->m = changed->m % 4 + 1;
    } else {
        changed->u = draw_u(source);
    }
}

static void draw_range(launch *out, dice *source)
{
    int32_t *size = out->scalars.size;
    size_t style = roll_below(source, 100);
    for (size_t axis = 0; axis < out->rank; axis++) {
        size_t exact = (size_t)size[axis];
        out->asked[axis] = style < 65   ? exact
                           : style < 75 ? exact + roll_below(source, 4)
                           : style < 82 ? (exact > 2 ? exact - 2 : exact)
                                        : roll_between(source, 1, exact + 1);
    }
    if (out->rank == 1 && roll_percent(source, 15)) {
        size[0] = size[0] % 12 + 1;
        out->asked[0] = (size_t)size[0] * (size_t)size[1];
    }
    if (roll_percent(source, 1)) {
        size[roll_below(source, out->rank)] = -(int32_t)roll_below(source, 2);
    }
}

static void draw_groups(launch *out, dice *source)
{
    static const size_t sizes[] = {1, 2, 2, 3, 4, 4, 5, 8};
    out->has_local = roll_percent(source, 65);
    out->round_up = out->has_local && roll_percent(source, 35);
    out->has_offset = roll_percent(source, 15);
    for (size_t axis = 0; axis < 3; axis++) {
        bool is_used = axis < out->rank;
        size_t local = out->has_local && is_used ? ROLL_ONE_OF(source, sizes) : 1;
        local = out->rank == 3 && local > 3 ? 2 : local;
        while (!out->round_up && out->asked[axis] % local) {
            local--;
        }
        out->local[axis] = local;
        out->range[axis] = (out->asked[axis] + local - 1) / local * local;
        out->offset[axis] = out->has_offset && is_used ? roll_below(source, 4) : 0;
    }
    if (out->has_offset && roll_percent(source, 15)) {
        static const size_t edges[] = {1U << 8, 1U << 16, 1U << 31, (size_t)1 << 32};
        out->offset[0] = ROLL_ONE_OF(source, edges) - out->offset[0];
    }
}

static const c_type *scalar_of(const c_type *element)
{
    return element->kind == TYPE_VECTOR ? element->target : element;
}

static cw_type data_type(const c_type *element)
{
    const c_type *scalar = scalar_of(element);
    if (scalar->kind != TYPE_INTEGER) {
        return CW_RECORD;
    }
    return (cw_type)(CW_I8 + 2 * __builtin_ctzl(scalar->bytes) + !scalar->is_signed);
}

/* Numbers small enough to add up; those for `map` also make indices. */
static const uint8_t *draw_contents(size_t position, const c_type *element, dice *source)
{
    enum { SPARE = 4096, POOL_COUNT = 5 };
    static uint8_t pools[POOL_COUNT][ARRAY_ROOM + SPARE];
    static bool are_filled;
    for (size_t pool = 0; !are_filled && pool < POOL_COUNT; pool++) {
        dice filler = {pool};
        size_t bytes = pool < 4 ? (size_t)1 << pool : 4;
        for (size_t at = 0; at < sizeof pools[pool]; at += bytes) {
            uint64_t number = roll_below(&filler, pool < 4 ? 1000 : 8);
            memcpy(&pools[pool][at], &number, bytes);
        }
    }
    are_filled = true;
    size_t bytes = element->kind == TYPE_STRUCT ? 4 : scalar_of(element)->bytes;
    size_t pool = position == AT_MAP ? 4 : (size_t)__builtin_ctzl(bytes);
    return &pools[pool][8 * roll_below(source, SPARE / 8)];
}

void redraw_contents(launch *run, const tree *kernel, dice *source)
{
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        run->arrays[position].initial =
            draw_contents(position, kernel->parameters[position].type->target, source);
    }
    static int32_t wider[ARRAY_ROOM / 4];
    for (size_t i = 0; i < COUNT_OF(wider); i++) {
        wider[i] = (int32_t)roll_below(source, 16) - 4;
    }
    run->arrays[AT_MAP].initial = (const uint8_t *)wider;
}

static void draw_arrays(launch *out, const tree *kernel, dice *source)
{
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        const c_type *element = kernel->parameters[position].type->target;
        out->array_of[position] = position;
        out->arrays[position] = (array){.initial = draw_contents(position, element, source),
                                        .type = data_type(element)};
        size_t other = position ? roll_below(source, position) : 0;
        if (position != AT_MAP && roll_percent(source, 7) && out->array_of[other] == other &&
            out->arrays[other].type == out->arrays[position].type) {
            out->array_of[position] = other;
        }
    }
    if (roll_percent(source, 50)) {
        out->array_of[AT_OPT] = NO_ARRAY;
        out->array_of[AT_SUM] = out->array_of[AT_SUM] == AT_OPT ? AT_SUM : out->array_of[AT_SUM];
    }
}

void draw_launch(launch *out, const tree *kernel, intent meant, dice *source)
{
    *out = (launch){.asked = {1, 1, 1}};
    out->rank = roll_percent(source, 94) ? meant.rank : roll_between(source, 1, 3);
    draw_scalars(&out->scalars, out->rank, source);
    draw_range(out, source);
    draw_groups(out, source);
    draw_arrays(out, kernel, source);
}

static void draw_element(array *out, const c_type *element, intent meant, dice *source)
{
    size_t natural = element->kind == TYPE_VECTOR ? element->field_count : meant.channels;
    size_t style = roll_below(source, 100);
    out->channels = style < 65 ? natural : style < 85 ? 1 : roll_between(source, 1, 4);
    if (roll_percent(source, 4)) {
        out->type = CW_U8;
    }
    if (out->type == CW_RECORD) {
        out->channels = 1;
    }
    out->element_bytes =
        out->type == CW_RECORD ? element->bytes : cw_type_bytes(out->type) * out->channels;
}

static size_t draw_side(const launch *run, size_t axis, dice *source)
{
    int32_t natural = run->scalars.size[axis];
    int32_t crossed = run->scalars.size[axis == 0];
    size_t style = roll_below(source, 100);
    if (style < 70 && natural > 0) {
        return (size_t)natural;
    }
    if (style < 78 && crossed > 0) {
        return (size_t)crossed;
    }
    return style < 88 ? run->range[axis] : roll_between(source, 1, 12);
}

/* The slowest axis is as long as it must be, as the problem's, or longer. */
static void draw_size(array *out, const launch *run, size_t reach, dice *source)
{
    size_t style = roll_below(source, 100);
    out->rank = style < 50 ? run->rank : style < 75 ? 1 : roll_between(source, 2, 3);
    size_t slowest = out->rank - 1;
    size_t natural = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        out->size[axis] = axis < slowest ? draw_side(run, axis, source) : 1;
        if (axis >= slowest && axis < run->rank && run->scalars.size[axis] > 0) {
            natural *= (size_t)run->scalars.size[axis];
        }
    }
    size_t step = array_bytes(out);
    size_t least = reach ? (reach + step - 1) / step : 1;
    size_t length = roll_percent(source, 75) && natural > least ? natural : least;
    length += roll_percent(source, 25) ? roll_below(source, length + 3) : 0;
    out->size[slowest] = length * step <= ARRAY_ROOM ? length : least;
}

bool draw_shapes(launch *run, const tree *kernel, intent meant, const size_t reach[POINTER_COUNT],
                 dice *source)
{
    bool fits = true;
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        array *out = &run->arrays[position];
        if (run->array_of[position] != position) {
            continue;
        }
        draw_element(out, kernel->parameters[position].type->target, meant, source);
        draw_size(out, run, reach[position], source);
        size_t *length = &out->size[out->rank - 1];
        *length -= *length > 1 && roll_percent(source, 1);
        fits &= array_bytes(out) >= reach[position];
    }
    return fits;
}

static void print_size(const char *name, size_t rank, const size_t size[3])
{
    printf("%s ", name);
    for (size_t axis = 0; axis < rank; axis++) {
        printf("%s%zu", axis ? " x " : "", size[axis]);
    }
}

void print_launch(const launch *run, const tree *kernel)
{
    const scalars *given = &run->scalars;
    print_size("range", run->rank, run->asked);
    print_size(run->has_local ? ", local" : ", no local, so", run->rank, run->local);
    print_size(run->round_up ? ", rounded up, offset" : ", offset", run->rank, run->offset);
    printf("\nw = %d, h = %d, d = %d, k = %d, m = %d, u = %u, s = {w, h, k}, p = (w, h)\n",
           given->size[0], given->size[1], given->size[2], given->k, given->m, given->u);
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        token name = kernel->parameters[position].name;
        const array *shown = &run->arrays[position];
        printf("%.*s: ", (int)name.length, name.text);
        if (run->array_of[position] == NO_ARRAY) {
            puts("null");
        } else if (run->array_of[position] != position) {
            name = kernel->parameters[run->array_of[position]].name;
            printf("the same data as %.*s\n", (int)name.length, name.text);
        } else {
            print_size(cw_type_name(shown->type), shown->rank, shown->size);
            printf(", %zu channels, %zu bytes an element\n", shown->channels, shown->element_bytes);
        }
    }
}
