/* Has a compiler tell which branches of a text's conditionals it takes, and drops the others.
 *
 * Included files are in place, so the compiler meets each conditional directive at most once. A
 * macro is defined after each, and the names of a few empty kernels spell out which of those exist
 * in the end. That covers whatever a condition may depend on, and takes no build of its own. */
#include "backend/opencl/source/internal.h"

enum { DIGITS_A_KERNEL = 64 };

static const char kernel_prefix[] = "clweave_branches_";

static const char *const traits[CWI_TRAIT_COUNT] = {
    [CWI_TRAIT_VERSION_1_2] = "if __OPENCL_C_VERSION__ >= 120",
    [CWI_TRAIT_VERSION_2_0] = "if __OPENCL_C_VERSION__ >= 200",
    [CWI_TRAIT_VERSION_3_0] = "if __OPENCL_C_VERSION__ >= 300",
    [CWI_TRAIT_DOUBLES] = "if defined cl_khr_fp64 || defined __opencl_c_fp64",
    [CWI_TRAIT_GENERIC_POINTERS] = "ifdef __opencl_c_generic_address_space",
};

static bool is_conditional(cwi_cl_token name)
{
    return cwi_cl_token_starts(name, "if") || cwi_cl_token_starts(name, "el") ||
           cwi_cl_token_is(name, "endif");
}

/* Leaves the reader behind the next conditional directive, and returns the start of that; or the
 * end of the text. */
static const char *pass_conditional(cwi_cl_reader *reader)
{
    for (;;) {
        cwi_cl_token token = cwi_cl_read_token(reader);
        if (token.kind == CWI_TOKEN_END) {
            return token.at;
        }
        if (token.kind == CWI_TOKEN_DIRECTIVE && is_conditional(cwi_cl_peek_token(*reader))) {
            cwi_cl_skip_directive(reader);
            return token.at;
        }
    }
}

static void write_kernel(cwi_text *text, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++) {
        cwi_text_print(text,
                       "#ifdef clweave_took_%zu\n#define clweave_digit_%zu 1\n"
                       "#else\n#define clweave_digit_%zu 0\n#endif\n",
                       i, i, i);
    }
    cwi_text parameters = {0};
    cwi_text pasted = {0};
    cwi_text digits = {0};
    for (size_t i = first; i < first + count; i++) {
        const char *comma = i > first ? "," : "";
        cwi_text_print(&parameters, "%sclweave_%zu", comma, i);
        cwi_text_print(&pasted, "##clweave_%zu", i);
        cwi_text_print(&digits, "%sclweave_digit_%zu", comma, i);
    }
    char *lists[] = {cwi_text_finish(&parameters), cwi_text_finish(&pasted),
                     cwi_text_finish(&digits)};
    if (lists[0] && lists[1] && lists[2]) {
        cwi_text_print(text, "#define clweave_paste_%zu(%s) %s%zu_%s\n", first, lists[0],
                       kernel_prefix, first, lists[1]);
        cwi_text_print(text, "#define clweave_name_%zu(%s) clweave_paste_%zu(%s)\n", first,
                       lists[0], first, lists[0]);
        cwi_text_print(text, "__kernel void clweave_name_%zu(%s)(int clweave_unused) {}\n", first,
                       lists[2]);
    } else {
        text->failed = true;
    }
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        free(lists[i]);
    }
}

bool cwi_cl_mark_branches(const char *text, cwi_cl_marked *marked)
{
    cwi_text out = {0};
    size_t count = 0;
    for (; count < CWI_TRAIT_COUNT; count++) {
        cwi_text_print(&out, "#%s\n#define clweave_took_%zu\n#endif\n", traits[count], count);
    }
    cwi_cl_reader reader = {.at = text};
    for (; *pass_conditional(&reader); text = reader.at) {
        cwi_text_add_bytes(&out, text, (size_t)(reader.at - text));
        cwi_text_print(&out, "#define clweave_took_%zu\n", count++);
    }
    cwi_text_add(&out, text);
    cwi_text kernels = {0};
    for (size_t first = 0; first < count; first += DIGITS_A_KERNEL) {
        write_kernel(&kernels, first, CWI_MIN(count - first, DIGITS_A_KERNEL));
    }
    *marked =
        (cwi_cl_marked){cwi_text_finish(&out), cwi_text_finish(&kernels), cwi_alloc(count + 1, 1)};
    if (marked->branches) {
        memset(marked->branches, '?', count);
    }
    return marked->text && marked->kernels && marked->branches;
}

void cwi_cl_release_marked(cwi_cl_marked *marked)
{
    free(marked->text);
    free(marked->kernels);
    free(marked->branches);
    *marked = (cwi_cl_marked){0};
}

bool cwi_cl_take_branches(char *branches, const char *names)
{
    const char *at = strstr(names, kernel_prefix);
    bool found = at != NULL;
    for (; at; at = strstr(at + 1, kernel_prefix)) {
        char *end = NULL;
        size_t first = strtoul(at + strlen(kernel_prefix), &end, 10);
        size_t count = *end == '_' ? strspn(end + 1, "01") : 0;
        if (first < strlen(branches) && count <= strlen(branches) - first) {
            memcpy(branches + first, end + 1, count);
        }
    }
    return found;
}

static void add_line_ends(cwi_text *text, const char *at, const char *end)
{
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
        cwi_text_add(text, "\n");
    }
}

char *cwi_cl_keep_branches(const char *text, const char *branches)
{
    cwi_text out = {0};
    cwi_cl_reader reader = {.at = text};
    const char *next = branches + CWI_TRAIT_COUNT;
    for (bool taken = true; *text; text = reader.at) {
        const char *directive = pass_conditional(&reader);
        if (taken) {
            cwi_text_add_bytes(&out, text, (size_t)(directive - text));
        }
        add_line_ends(&out, taken ? directive : text, reader.at);
        taken = *next && *next++ == '1';
    }
    return cwi_text_finish(&out);
}
