/* Tells from its words which built-in functions a text may use. */
#include "backend/opencl/source/internal.h"

static const char kernel_prefix[] = "clweave_does_use_";

static unsigned uses_of_word(cwi_cl_token word)
{
    static const struct {
        const char *start;
        unsigned uses;
    } starts[] = {
        {"get_group_id", CWI_USES_OFFSET | CWI_USES_GROUPS},
        {"get_num_groups", CWI_USES_SIZE | CWI_USES_GROUPS},
        {"get_global_size", CWI_USES_SIZE},
        {"get_global_offset", CWI_USES_OFFSET},
        {"get_global_linear_id", CWI_USES_OFFSET | CWI_USES_SIZE},
        {"get_local_", CWI_USES_GROUPS},
        {"get_enqueued_", CWI_USES_GROUPS},
        {"barrier", CWI_USES_GROUPS},
        {"work_group_", CWI_USES_GROUPS},
        {"async_work_group_", CWI_USES_GROUPS},
        {"__asm", CWI_USES_GROUPS},
    };
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (cwi_cl_token_starts(word, starts[i].start)) {
            return starts[i].uses;
        }
    }
    if (cwi_cl_token_is(word, "enqueue_kernel")) {
        return CWI_USES_ENQUEUE;
    }
    if (cwi_cl_token_contains(word, "reqd_sub_group_size")) {
        return CWI_USES_GROUPS | CWI_USES_SUB_GROUP_SIZE;
    }
    bool grouped = cwi_cl_token_is(word, "local") || cwi_cl_token_is(word, "__local") ||
                   cwi_cl_token_is(word, "asm") || cwi_cl_token_contains(word, "sub_group");
    return grouped ? CWI_USES_GROUPS : 0;
}

static bool declares_local(cwi_cl_token word, cwi_cl_reader reader)
{
    if (!cwi_cl_token_is(word, "local") && !cwi_cl_token_is(word, "__local")) {
        return false;
    }
    while (word.kind == CWI_TOKEN_WORD) {
        word = cwi_cl_read_token(&reader);
    }
    return !cwi_cl_token_is(word, "*");
}

unsigned cwi_cl_uses_of_text(const char *start, const char *end)
{
    unsigned uses = 0;
    cwi_cl_reader reader = {.at = start};
    cwi_cl_token last = {CWI_TOKEN_END, start, 0};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).at < end; last = token) {
        if (token.kind == CWI_TOKEN_WORD) {
            uses |= uses_of_word(token) | (declares_local(token, reader) ? CWI_USES_LOCALS : 0);
        } else if (token.kind == CWI_TOKEN_HASH && last.kind == CWI_TOKEN_HASH) {
            /* Pasted tokens can spell anything. */
            uses |= CWI_USES_ANY_ID;
        } else if (cwi_cl_token_contains(token, "ctaid") ||
                   cwi_cl_token_contains(token, "envreg")) {
            uses |= CWI_USES_ID_REGISTERS;
        }
    }
    return uses;
}

unsigned cwi_cl_uses_of_options(const char *options)
{
    /* Drivers differ in what they make of quotation marks, so the words within them count too. */
    unsigned uses = 0;
    for (const char *at = options; *at; at += *at != '\0') {
        const char *end = at + strcspn(at, "\"'");
        uses |= cwi_cl_uses_of_text(at, end);
        at = end;
    }
    for (const char *const *name = cwi_cl_id_functions; *name; name++) {
        cwi_cl_token word = {CWI_TOKEN_WORD, *name, strlen(*name)};
        uses |= cwi_cl_options_define(options, word) ? CWI_USES_ID_OPTION : 0;
    }
    return uses;
}

void cwi_cl_write_uses(cwi_text *text, unsigned uses)
{
    for (; uses; uses &= uses - 1) {
        cwi_text_print(text, "#define clweave_uses_%u\n", uses & -uses);
    }
}

/* NVIDIA's assembler rejects a kernel that has no parameters. */
char *cwi_cl_write_use_kernels(const cwi_cl_source *source)
{
    cwi_text text = {0};
    for (unsigned uses = source->conditional_uses; uses; uses &= uses - 1) {
        cwi_text_print(
            &text, "#ifdef clweave_uses_%u\n__kernel void %s%u(int clweave_unused) {}\n#endif\n",
            uses & -uses, kernel_prefix, uses & -uses);
    }
    return cwi_text_finish(&text);
}

unsigned cwi_cl_use_of_kernel(const char *name)
{
    bool is_ours = strncmp(name, kernel_prefix, strlen(kernel_prefix)) == 0;
    return is_ours ? (unsigned)strtoul(name + strlen(kernel_prefix), NULL, 10) : 0;
}
