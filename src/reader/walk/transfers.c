/* The built-in functions that go through pointers and images. */
#include "reader/walk/internal.h"

enum { SAMPLER_NORMALIZES = 0x01, SAMPLER_BLENDS = 0x20 };

static const cwi_ir_type *type_at(const cwi_builtin_call *call, size_t position)
{
    return call->instruction->operands[position].type;
}

static void go_through(cwi_walk *walk, const cwi_builtin_call *call, size_t position,
                       cwi_expression bytes, cwi_motion motion)
{
    cwi_expression pointer = cwi_move_pointer(walk, call->arguments[position], bytes);
    cwi_go_through(walk, pointer, type_at(call, position)->space, &motion);
}

static cwi_expression bytes_of(cwi_walk *walk, size_t count)
{
    return cwi_constant(walk, 64, (int64_t)count);
}

/* vloadn, vstoren, and those of half floats. */
static cwi_expression move_vector(cwi_walk *walk, const cwi_builtin_call *call, bool stores)
{
    unsigned products = stores ? cwi_products_of(walk, call->arguments[0]) : 0;
    const cwi_ir_type *type = stores ? type_at(call, 0) : call->instruction->type;
    size_t count = type->kind == CWI_IR_VECTOR ? type->count : 1;
    bool is_half = memmem(call->name.at, call->name.length, "_half", strlen("_half"));
    bool is_aligned = memmem(call->name.at, call->name.length, "a_half", strlen("a_half"));
    size_t each = is_half ? 2 : type->element ? type->element->size : type->size;
    size_t stride = each * (is_aligned && count == 3 ? 4 : count);
    cwi_expression start = cwi_add_scaled(walk, bytes_of(walk, 0), call->arguments[stores], stride);
    go_through(walk, call, stores + 1U, start,
               (cwi_motion){.length = bytes_of(walk, stride),
                            .products = &products,
                            .reads = !stores,
                            .writes = stores,
                            .has_gaps = stride != each * count});
    return cwi_unknown_of(walk, call->instruction->type,
                          stores ? CWI_ON_GUESS : CWI_ON_MEMORY | products);
}

static uint8_t accumulation_of(const cwi_builtin_call *call)
{
    static const struct {
        const char *name;
        cw_mode mode;
    } operations[] = {{"_add", CW_REDUCE_SUM}, {"_sub", CW_REDUCE_SUM}, {"_inc", CW_REDUCE_SUM},
                      {"_dec", CW_REDUCE_SUM}, {"_min", CW_REDUCE_MIN}, {"_max", CW_REDUCE_MAX}};
    if (call->instruction->is_used || call->instruction->type->bits <= 1) {
        return 0;
    }
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (memmem(call->name.at, call->name.length, operations[i].name, 4)) {
            return (uint8_t)operations[i].mode;
        }
    }
    return 0;
}

static bool do_atomically(cwi_walk *walk, const cwi_builtin_call *call)
{
    const cwi_ir_type *type = call->instruction->type;
    if (type->size < 4 && cwi_word_starts(call->name, "atomic_store") &&
        call->instruction->operand_count > 1) {
        type = type_at(call, 1);
    }
    walk->facts->effects |= CWI_DOES_ATOMIC;
    if (type->size < 4 || type_at(call, 0)->kind != CWI_IR_POINTER) {
        return false;
    }
    go_through(walk, call, 0, bytes_of(walk, 0),
               (cwi_motion){.length = bytes_of(walk, type->size),
                            .accumulates = accumulation_of(call),
                            .reads = true,
                            .writes = !cwi_word_starts(call->name, "atomic_load")});
    return true;
}

/* Of what the first parameter points to, which is mangled as in PU3AS3Dv4_f; 0 if it is odd. */
static size_t pointed_bytes(cwi_word types)
{
    static const char letters[] = "achstijflmd";
    static const size_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
    if (!cwi_word_starts(types, "PU3AS") || types.length < 8) {
        return 0;
    }
    const char *at = types.at + strlen("PU3AS3");
    char *end = NULL;
    size_t count = at[0] == 'D' && at[1] == 'v' ? strtoul(at + 2, &end, 10) : 1;
    at = end ? end + 1 : at;
    const char *letter = *at ? strchr(letters, *at) : NULL;
    return (count == 3 ? 4 : count) * (letter ? sizes[letter - letters] : 0);
}

static bool copy_together(cwi_walk *walk, const cwi_builtin_call *call, bool is_strided)
{
    size_t each = pointed_bytes(call->types);
    cwi_expression count = call->arguments[2];
    if (is_strided) {
        cwi_expression one = bytes_of(walk, 1);
        cwi_expression last = cwi_compute(walk, CWI_SUBTRACT, count, one);
        cwi_expression span =
            cwi_add_scaled(walk, one, cwi_compute(walk, CWI_MULTIPLY, last, call->arguments[3]), 1);
        count =
            cwi_select(walk, cwi_compute(walk, CWI_EQUAL, count, bytes_of(walk, 0)), count, span);
    }
    cwi_expression length = cwi_add_scaled(walk, bytes_of(walk, 0), count, each);
    for (size_t position = 2; each && position-- > 0;) {
        go_through(walk, call, position, bytes_of(walk, 0),
                   (cwi_motion){.length = length,
                                .reads = position == 1,
                                .writes = position == 0,
                                .has_gaps = is_strided});
    }
    return each;
}

static void copy_bytes(cwi_walk *walk, const cwi_builtin_call *call, bool has_source)
{
    cwi_expression length = cwi_resize(walk, call->arguments[2], 64, false);
    cwi_expression_node target = cwi_node_at(walk, call->arguments[0]);
    int64_t size = 0;
    unsigned products = 0;
    if (has_source) {
        go_through(walk, call, 1, bytes_of(walk, 0),
                   (cwi_motion){.length = length, .products = &products, .reads = true});
    }
    if (has_source && target.operation == CWI_POINTER && target.value == CWI_TO_PRIVATE &&
        cwi_is_constant(walk, length, &size)) {
        cwi_private_copy(walk, call->arguments[0], call->arguments[1], (size_t)size, products);
    } else {
        go_through(walk, call, 0, bytes_of(walk, 0),
                   (cwi_motion){.length = length, .products = &products, .writes = true});
    }
}

static cwi_expression image_size(cwi_walk *walk, cwi_expression image, size_t axis)
{
    cwi_expression_node node = cwi_node_at(walk, image);
    if (node.operation != CWI_POINTER || node.value != CWI_TO_PARAMETER) {
        return cwi_unknown(walk, 32, CWI_ON_GUESS);
    }
    return cwi_make(walk, (cwi_expression_node){.operation = CWI_IMAGE_SIZE,
                                                .bits = 32,
                                                .index = node.index,
                                                .value = (int64_t)axis});
}

static cwi_expression ask_image(cwi_walk *walk, const cwi_builtin_call *call)
{
    static const char *const names[] = {"get_image_width", "get_image_height", "get_image_depth"};
    cwi_expression sizes[3];
    for (size_t axis = 0; axis < 3; axis++) {
        sizes[axis] = image_size(walk, call->arguments[0], axis);
        if (cwi_word_is(call->name, names[axis])) {
            return sizes[axis];
        }
    }
    return cwi_word_is(call->name, "get_image_dim") && cwi_lane_count(call->instruction->type) == 2
               ? cwi_lanes(walk, sizes, 2)
               : cwi_unknown_of(walk, call->instruction->type, CWI_ON_GUESS);
}

static bool takes_nearest(const cwi_walk *walk, cwi_expression sampler)
{
    cwi_expression_node node = cwi_node_at(walk, sampler);
    return node.operation == CWI_POINTER && node.value == CWI_TO_SAMPLER &&
           !(node.index & (SAMPLER_NORMALIZES | SAMPLER_BLENDS));
}

/* Outside the image a read gets at most the nearest element, and a write is undefined. */
static void touch_image(cwi_walk *walk, const cwi_builtin_call *call, bool writes)
{
    cwi_expression image = call->arguments[0];
    size_t position = !writes && call->instruction->operand_count > 2 ? 2 : 1;
    size_t count = CWI_MIN(cwi_lane_count(type_at(call, position)), 3);
    if (count == 0 || (position == 2 && !takes_nearest(walk, call->arguments[1]))) {
        cwi_go_anywhere(walk, image, CWI_IN_GLOBAL, writes);
        return;
    }
    cwi_expression zero = cwi_constant(walk, 32, 0);
    cwi_expression index = bytes_of(walk, 0);
    for (size_t axis = count; axis-- > 0;) {
        cwi_expression size = image_size(walk, image, axis);
        cwi_expression at = cwi_lane(walk, call->arguments[position], axis, 32);
        if (!writes) {
            cwi_expression last = cwi_compute(walk, CWI_SUBTRACT, size, cwi_constant(walk, 32, 1));
            cwi_expression within =
                cwi_select(walk, cwi_compute(walk, CWI_LESS, at, size), at, last);
            at = cwi_select(walk, cwi_compute(walk, CWI_LESS, at, zero), zero, within);
        }
        index = cwi_compute(walk, CWI_MULTIPLY, index, cwi_resize(walk, size, 64, true));
        index = cwi_add_scaled(walk, index, at, 1);
    }
    cwi_expression guard = walk->path.guard;
    cwi_expression inside = CWI_TRUE;
    for (size_t axis = 0; writes && axis < count; axis++) {
        cwi_expression at = cwi_lane(walk, call->arguments[position], axis, 32);
        cwi_expression size = image_size(walk, image, axis);
        inside = cwi_both(walk, inside, cwi_compute(walk, CWI_LESS_UNSIGNED, at, size));
    }
    walk->path.guard = cwi_both(walk, guard, inside);
    cwi_motion motion = {
        .length = bytes_of(walk, 1), .reads = !writes, .writes = writes, .has_gaps = !writes};
    cwi_go_through(walk, cwi_move_pointer(walk, image, index), CWI_IN_GLOBAL, &motion);
    walk->path.guard = guard;
}

static bool call_on_image(cwi_walk *walk, const cwi_builtin_call *call, cwi_expression *result)
{
    size_t count = call->instruction->operand_count;
    int64_t flags = 0;
    if (cwi_word_starts(call->name, "get_image_")) {
        *result = ask_image(walk, call);
    } else if (cwi_word_is(call->name, "__translate_sampler_initializer") &&
               cwi_is_constant(walk, call->arguments[0], &flags)) {
        *result = cwi_pointer(walk, CWI_TO_SAMPLER, (size_t)flags, bytes_of(walk, 0));
    } else if ((count == 2 || count == 3) && cwi_word_starts(call->name, "read_image")) {
        touch_image(walk, call, false);
    } else if (count == 3 && cwi_word_starts(call->name, "write_image")) {
        touch_image(walk, call, true);
    } else {
        return false;
    }
    return true;
}

/* Such as sincos. The second result is of the first's type, or has an int for each lane. */
static bool store_second_result(cwi_walk *walk, const cwi_builtin_call *call,
                                cwi_expression *result)
{
    static const char *const names[] = {"fract", "modf", "sincos", "frexp", "lgamma_r", "remquo"};
    const cwi_ir_type *type = call->instruction->type;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (cwi_word_is(call->name, names[i])) {
            size_t lanes = type->element ? type->size / type->element->size : 1;
            unsigned products =
                cwi_note_arithmetic(walk, call->instruction, call->name, call->arguments, 0);
            *result = cwi_unknown_of(walk, type, CWI_ON_GUESS | products);
            go_through(walk, call, call->instruction->operand_count - 1, bytes_of(walk, 0),
                       (cwi_motion){.length = bytes_of(walk, i < 3 ? type->size : 4 * lanes),
                                    .products = &products,
                                    .writes = true,
                                    .has_gaps = type->count == 3});
            return true;
        }
    }
    return false;
}

static bool call_on_pointers(cwi_walk *walk, const cwi_builtin_call *call, cwi_expression *result)
{
    cwi_word name = call->name;
    size_t count = call->instruction->operand_count;
    if (count >= 2 && cwi_word_starts(name, count == 2 ? "vload" : "vstore")) {
        *result = move_vector(walk, call, count > 2);
        return true;
    }
    if (count == 4 && cwi_word_starts(name, "llvm.mem")) {
        copy_bytes(walk, call, !cwi_word_starts(name, "llvm.memset"));
        return true;
    }
    if (cwi_word_starts(name, "atomic_") || cwi_word_starts(name, "atom_")) {
        return do_atomically(walk, call);
    }
    if (count >= 4 &&
        cwi_word_is(name, count == 4 ? "async_work_group_copy" : "async_work_group_strided_copy")) {
        return copy_together(walk, call, count > 4);
    }
    return store_second_result(walk, call, result) || cwi_word_is(name, "prefetch") ||
           cwi_word_is(name, "wait_group_events") || cwi_word_starts(name, "llvm.lifetime.");
}

bool cwi_call_transfer(cwi_walk *walk, const cwi_builtin_call *call, cwi_expression *result)
{
    *result = 0;
    if (call->instruction->operand_count == 0 ||
        !(call_on_image(walk, call, result) || call_on_pointers(walk, call, result))) {
        return false;
    }
    bool is_loaded = cwi_word_starts(call->name, "read_");
    *result = *result ? *result
                      : cwi_unknown_of(walk, call->instruction->type,
                                       is_loaded ? CWI_ON_MEMORY : CWI_ON_GUESS);
    return true;
}
