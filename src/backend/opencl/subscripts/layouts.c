/* How a layout travels to a kernel, and the code that maps an address with it.
 *
 * All is counted in bytes, so the kernel's types do not matter. A shape is the lengths of a row and
 * of a slice, each with its reciprocal. A cell is where it starts along x; where along y and z; the
 * place that the array's origin would have; and its two pitches. The mapping has no branch, since a
 * compiler might then fuse other products and sums than it does in the kernel itself. */
#include "backend/opencl/subscripts/internal.h"

static const char mapping[] =
    "typedef __global char *clweave_bytes;\n"
    "typedef ulong4 clweave_words;\n"
    "typedef size_t clweave_size;\n"
    "ulong clweave_divide(ulong *rest, ulong divisor, ulong reciprocal) { "
    "ulong quotient = mul_hi(*rest, reciprocal); "
    "quotient += *rest - quotient * divisor >= divisor; "
    "*rest -= quotient * divisor; return quotient; }\n"
    "#define clweave_prefer(cell) is_past = (x >= cell.s0) & (y >= (uint)cell.s1) & "
    "(z >= cell.s1 >> 32); origin = is_past ? cell.s2 : origin; "
    "pitches = is_past ? cell.s3 : pitches;\n";

/* These lie among the user's macros, so they say little but our names. A pointer's old name must
 * still be the type that `clweave_ban` made of it, or another variable has been taken for it. */
static const char uses[] =
    "#define clweave_start(id, root) "
    "clweave_bytes clweave_base_##root = (clweave_bytes)clweave_pointer_##id;\n"
    "#define clweave_ban(id, name, root) typedef struct clweave_banned name; typedef clweave_size "
    "clweave_keeps_grain_##id[clweave_grain_##root % sizeof *clweave_pointer_##id ? -1 : 1];\n"
    "#define clweave_use(id, name, root) (*(&clweave_pointer_##id + 0 * sizeof(name *)))\n"
    "#define clweave_map(id, name, root, pointer) ((__typeof__(clweave_pointer_##id + 0))"
    "clweave_place_##root((clweave_bytes)pointer, clweave_buffer_##root))\n"
    "#define clweave_load(id, name, root, function, width, offset, pointer) function(0, "
    "clweave_map(id, name, root, ((pointer) + (clweave_size)(offset) * width)))\n"
    "#define clweave_store(id, name, root, function, width, value, offset, pointer) "
    "function(value, 0, clweave_map(id, name, root, ((pointer) + (clweave_size)(offset) * "
    "width)))\n";

static size_t cells_of(const cwi_cl_packing *packing, int root)
{
    return packing->scattered >> root & 1 ? CWI_MAX_CELLS : 1;
}

/* Its shape, and then its cells. */
static void write_list(cwi_text *text, const cwi_cl_packing *packing, int root, const char *type)
{
    for (size_t i = 0; i <= cells_of(packing, root); i++) {
        cwi_text_print(text, ", %sclweave_layout_%d_%zu", type, root, i);
    }
}

static void write_root(cwi_text *text, const cwi_cl_packing *packing, int root)
{
    cwi_text_print(text, "#define clweave_grain_%d %zu\n", root, packing->parameters[root].bytes);
    cwi_text_print(text, "#define clweave_buffer_%d clweave_base_%d", root, root);
    write_list(text, packing, root, "");
    cwi_text_print(text, "\n#define clweave_buffer_parameters_%d clweave_bytes clweave_base_%d",
                   root, root);
    write_list(text, packing, root, "clweave_words ");
    cwi_text_add(text, "\n");
}

static void write_place(cwi_text *text, const cwi_cl_packing *packing, int root)
{
    cwi_phrase layout = cwi_phrase_of("clweave_layout_%d", root);
    cwi_text_print(text,
                   "__attribute__((always_inline)) clweave_bytes clweave_place_%d(clweave_bytes "
                   "pointer, clweave_buffer_parameters_%d) {\n",
                   root, root);
    cwi_text_print(text, "ulong x = pointer - clweave_base_%d, y = 0, z = 0; bool is_past;\n",
                   root);
    if (packing->layered >> root & 1) {
        cwi_text_print(text, "z = clweave_divide(&x, %s_0.s2, %s_0.s3);\n", layout.text,
                       layout.text);
    }
    cwi_text_print(text, "y = clweave_divide(&x, %s_0.s0, %s_0.s1);\n", layout.text, layout.text);
    cwi_text_print(text, "ulong origin = %s_1.s2, pitches = %s_1.s3;\n", layout.text, layout.text);
    for (size_t i = 2; i <= cells_of(packing, root); i++) {
        cwi_text_print(text, "clweave_prefer(%s_%zu)\n", layout.text, i);
    }
    cwi_text_print(
        text,
        "return clweave_base_%d + (origin + x + y * (uint)pitches + z * (pitches >> 32)); }\n",
        root);
}

void cwi_cl_write_mapping(cwi_text *text, const cwi_cl_packing *packing)
{
    cwi_text_add(text, mapping);
    cwi_text_add(text, uses);
    for (uint64_t set = packing->pointers; set; set &= set - 1) {
        write_root(text, packing, __builtin_ctzll(set));
        write_place(text, packing, __builtin_ctzll(set));
    }
}

void cwi_cl_write_layout_parameters(cwi_text *text, const cwi_cl_packing *packing)
{
    for (uint64_t set = packing->pointers; set; set &= set - 1) {
        write_list(text, packing, __builtin_ctzll(set), "clweave_words ");
    }
}

void cwi_cl_write_blank_layouts(cwi_text *text, const cwi_cl_packing *packing)
{
    for (size_t i = cwi_cl_layout_parameter_count(packing->pointers, packing->scattered); i; i--) {
        cwi_text_add(text, " , (clweave_words)0");
    }
}

size_t cwi_cl_layout_parameter_count(uint64_t pointers, uint64_t scattered)
{
    return 2 * (size_t)__builtin_popcountll(pointers) +
           (CWI_MAX_CELLS - 1) * (size_t)__builtin_popcountll(scattered);
}

/* A pitch is not used along an axis of one position, and there may not fit its 32 bits. */
static cwi_cl_layout_words encode_cell(const cwi_layout_cell *cell, size_t element_bytes)
{
    const size_t *origin = cell->box.origin;
    uint64_t row_pitch = cell->box.extent[1] > 1 ? cell->row_pitch * element_bytes : 0;
    uint64_t slice_pitch = cell->box.extent[2] > 1 ? cell->slice_pitch * element_bytes : 0;
    uint64_t x = origin[0] * element_bytes;
    return (cwi_cl_layout_words){
        {x, origin[1] | (uint64_t)origin[2] << 32,
         cell->offset * element_bytes - x - origin[1] * row_pitch - origin[2] * slice_pitch,
         row_pitch | slice_pitch << 32}};
}

size_t cwi_cl_encode_layout(const cwi_launch_arg *arg,
                            cwi_cl_layout_words values[CWI_CL_MOST_LAYOUT_PARAMETERS])
{
    const cwi_layout *layout = arg->layout;
    uint64_t row = layout ? layout->size[0] * arg->bytes : UINT64_MAX;
    uint64_t slice = layout ? layout->size[1] * row : UINT64_MAX;
    values[0] = (cwi_cl_layout_words){{row, UINT64_MAX / row, slice, UINT64_MAX / slice}};
    /* The last cell is repeated, and a span is one row. */
    for (size_t i = 0; i < arg->most_cells; i++) {
        values[1 + i] = layout
                            ? encode_cell(&layout->cells[CWI_MIN(i, layout->count - 1)], arg->bytes)
                            : (cwi_cl_layout_words){{0, 0, -(uint64_t)arg->shift, 0}};
    }
    return 1 + arg->most_cells;
}
