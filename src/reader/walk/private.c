/* Follows what private variables hold along the paths of a function.
 *
 * A pointer may be forgotten like any value: going through one that is not known ends the walk. */
#include "reader/walk/internal.h"

enum { MOST_CELLS_OF_OBJECT = 256, LONGEST_COPIED_TABLE = 64 };

cwi_expression cwi_private_create(cwi_walk *walk, size_t size)
{
    if (!cwi_walk_got(walk, CWI_PUSH(walk->privates, (cwi_private){.size = size}))) {
        return CWI_FALSE;
    }
    return cwi_pointer(walk, CWI_TO_PRIVATE, walk->privates.count - 1, cwi_constant(walk, 64, 0));
}

static cwi_expression held(const cwi_path *path, size_t cell)
{
    return cell < path->cells.count ? path->cells.items[cell] : 0;
}

static bool lengthen(cwi_walk *walk, cwi_path *path, size_t count)
{
    if (path->cells.count < count) {
        size_t more = count - path->cells.count;
        if (!cwi_walk_got(walk, CWI_RESERVE(path->cells, more))) {
            return false;
        }
        memset(path->cells.items + path->cells.count, 0, more * sizeof(cwi_expression));
        path->cells.count = count;
    }
    return true;
}

uint32_t cwi_private_cell(cwi_walk *walk, uint32_t object, size_t offset, size_t size)
{
    uint32_t *first = &walk->privates.items[object].first_cell;
    size_t count = 0;
    for (uint32_t at = *first; at; at = walk->cells.items[at - 1].next, count++) {
        if (walk->cells.items[at - 1].offset == offset && walk->cells.items[at - 1].size == size) {
            return at - 1;
        }
    }
    if (count == MOST_CELLS_OF_OBJECT ||
        !cwi_walk_got(walk, CWI_PUSH(walk->cells, (cwi_cell){object, *first, offset, size}))) {
        return UINT32_MAX;
    }
    *first = (uint32_t)walk->cells.count;
    return *first - 1;
}

/* False unless the bytes are at a known place within the object. */
static bool find_place(const cwi_walk *walk, cwi_expression pointer, size_t size, size_t *offset)
{
    cwi_expression_node node = cwi_node_at(walk, pointer);
    size_t whole = walk->privates.items[node.index].size;
    int64_t value = 0;
    bool is_constant = cwi_is_constant(walk, node.a, &value);
    *offset = (size_t)value;
    return is_constant && size <= whole && *offset <= whole - size;
}

/* An array of constants, such as the offsets of a stencil, gives one of them. */
static cwi_expression load_anywhere(cwi_walk *walk, uint32_t object, const cwi_ir_type *type)
{
    int64_t values[MOST_CELLS_OF_OBJECT];
    size_t count = 0;
    for (uint32_t at = walk->privates.items[object].first_cell; at && type->bits > 1;
         at = walk->cells.items[at - 1].next) {
        cwi_expression value = held(&walk->path, at - 1);
        count += cwi_node_at(walk, value).bits == type->bits &&
                 walk->cells.items[at - 1].offset % type->size == 0 &&
                 cwi_is_constant(walk, value, &values[count]);
    }
    return count && count * type->size == walk->privates.items[object].size
               ? cwi_between(walk, type->bits, values, count)
               : cwi_unknown_of(walk, type, CWI_ON_GUESS);
}

/* The bytes of a pointer may be taken for a number. */
static void expose_pointers(cwi_walk *walk, uint32_t object)
{
    for (uint32_t at = walk->privates.items[object].first_cell; at;
         at = walk->cells.items[at - 1].next) {
        cwi_expose_address(walk, held(&walk->path, at - 1));
    }
}

cwi_expression cwi_private_load(cwi_walk *walk, cwi_expression pointer, const cwi_ir_type *type)
{
    uint32_t object = cwi_node_at(walk, pointer).index;
    size_t offset = 0;
    bool is_placed = find_place(walk, pointer, type->size, &offset);
    for (uint32_t at = walk->privates.items[object].first_cell; at && is_placed;
         at = walk->cells.items[at - 1].next) {
        const cwi_cell *cell = &walk->cells.items[at - 1];
        if (cell->offset == offset && cell->size == type->size && held(&walk->path, at - 1)) {
            return cwi_as_type(walk, held(&walk->path, at - 1), type);
        }
    }
    expose_pointers(walk, object);
    return is_placed ? cwi_unknown_of(walk, type, CWI_ON_GUESS) : load_anywhere(walk, object, type);
}

/* What stands for a value that is not known, beside one that is. */
static cwi_expression known_or_like(cwi_walk *walk, cwi_expression value, cwi_expression other)
{
    unsigned bits = cwi_is_integer(walk, other) ? cwi_node_at(walk, other).bits : CWI_OPAQUE;
    return value ? value : cwi_unknown(walk, bits, CWI_ON_GUESS);
}

static cwi_expression choose(cwi_walk *walk, cwi_expression truth, cwi_expression a,
                             cwi_expression b)
{
    if (a == b || truth == CWI_TRUE) {
        return a;
    }
    cwi_expression yes = known_or_like(walk, a, b);
    return cwi_select(walk, truth, yes, known_or_like(walk, b, a));
}

void cwi_private_store(cwi_walk *walk, cwi_expression pointer, size_t size, cwi_expression value,
                       cwi_expression when)
{
    if (walk->has_stopped) {
        return;
    }
    uint32_t object = cwi_node_at(walk, pointer).index;
    size_t offset = 0;
    bool is_placed = find_place(walk, pointer, size, &offset);
    bool is_kept = is_placed && value && cwi_node_at(walk, value).bits != 1;
    uint32_t own = is_kept ? cwi_private_cell(walk, object, offset, size) : UINT32_MAX;
    if (!lengthen(walk, &walk->path, walk->cells.count)) {
        return;
    }
    if (own == UINT32_MAX) {
        cwi_expose_address(walk, value);
    }
    for (uint32_t at = walk->privates.items[object].first_cell; at && cwi_walk_goes_on(walk, 1);
         at = walk->cells.items[at - 1].next) {
        const cwi_cell *cell = &walk->cells.items[at - 1];
        cwi_expression *content = &walk->path.cells.items[at - 1];
        if (at - 1 == own) {
            *content = choose(walk, when, value, *content);
        } else if (!is_placed ||
                   (cell->offset < offset + size && offset < cell->offset + cell->size)) {
            *content = 0;
        }
    }
}

static void store_at(cwi_walk *walk, cwi_expression to, size_t offset, size_t size,
                     cwi_expression value)
{
    cwi_expression at = cwi_move_pointer(walk, to, cwi_constant(walk, 64, (int64_t)offset));
    cwi_private_store(walk, at, size, value, CWI_TRUE);
}

void cwi_private_copy(cwi_walk *walk, cwi_expression to, cwi_expression from, size_t size,
                      unsigned products)
{
    cwi_expression_node source = cwi_node_at(walk, from);
    cwi_private_store(walk, to, size, 0, CWI_TRUE);
    size_t offset = 0;
    int64_t start = 0;
    if (walk->has_stopped || source.operation != CWI_POINTER) {
        return;
    }
    cwi_note_store(walk, &walk->privates.items[cwi_node_at(walk, to).index].floats, to, products);
    if (source.value == CWI_TO_TABLE && cwi_is_constant(walk, source.a, &start) && start == 0) {
        const cwi_ir_table *table = walk->tables.items[source.index];
        size_t each = table->bits / 8;
        for (size_t i = 0; table->count <= LONGEST_COPIED_TABLE && i < table->count && each &&
                           (i + 1) * each <= size;
             i++) {
            store_at(walk, to, i * each, each, cwi_constant(walk, table->bits, table->values[i]));
        }
    }
    if (source.value != CWI_TO_PRIVATE || source.index == cwi_node_at(walk, to).index ||
        !find_place(walk, from, size, &offset)) {
        return;
    }
    for (uint32_t at = walk->privates.items[source.index].first_cell; at;
         at = walk->cells.items[at - 1].next) {
        cwi_cell cell = walk->cells.items[at - 1];
        if (held(&walk->path, at - 1) && cell.offset >= offset &&
            cell.offset + cell.size <= offset + size) {
            store_at(walk, to, cell.offset - offset, cell.size, held(&walk->path, at - 1));
        }
    }
}

void cwi_path_copy(cwi_walk *walk, cwi_path *to, const cwi_path *from)
{
    to->guard = from->guard;
    to->cells.count = 0;
    if (from->cells.count && cwi_walk_goes_on(walk, from->cells.count / 16) &&
        cwi_walk_got(walk, CWI_RESERVE(to->cells, from->cells.count))) {
        to->cells.count = from->cells.count;
        memcpy(to->cells.items, from->cells.items, from->cells.count * sizeof(cwi_expression));
    }
}

cwi_expression cwi_path_merge(cwi_walk *walk, cwi_path *to, const cwi_path *from,
                              cwi_expression guard)
{
    if (to->guard == CWI_FALSE) {
        cwi_path_copy(walk, to, from);
        to->guard = guard;
        return CWI_TRUE;
    }
    to->guard = cwi_either(walk, to->guard, guard);
    cwi_expression truth = cwi_given(walk, guard, to->guard);
    if (!cwi_walk_goes_on(walk, walk->cells.count / 16) || !lengthen(walk, to, from->cells.count)) {
        return truth;
    }
    for (size_t cell = 0; cell < to->cells.count; cell++) {
        cwi_expression *content = &to->cells.items[cell];
        if (*content != held(from, cell)) {
            bool is_gone = walk->privates.items[walk->cells.items[cell].object].is_gone;
            *content = is_gone ? 0 : choose(walk, truth, held(from, cell), *content);
        }
    }
    return truth;
}
