/* Reads OpenCL C just well enough to tell which built-in functions it may use. */
#include "backend/opencl/compiler/source.h"
#include "base/alloc.h"

#include <stdlib.h>

static const char word_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* The length of an escaped line end at `at`, or 0. */
static size_t splice_length(const char *at)
{
    if (*at != '\\') {
        return 0;
    }
    size_t length = 1 + strspn(at + 1, " \t\r");
    return at[length] == '\n' ? length + 1 : 0;
}

static size_t comment_length(const char *at)
{
    if (at[0] != '/' || (at[1] != '*' && at[1] != '/')) {
        return 0;
    }
    if (at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    size_t length = 2;
    while (at[length] && at[length] != '\n') {
        length += CWI_MAX(splice_length(at + length), 1);
    }
    return length;
}

/* Of the string or character constant at `at`; one that is not closed ends with its line. */
static size_t literal_length(const char *at)
{
    size_t length = 1;
    while (at[length] && at[length] != '\n' && at[length] != *at) {
        length += at[length] == '\\' && at[length + 1] ? CWI_MAX(splice_length(at + length), 2) : 1;
    }
    return length + (at[length] == *at);
}

char *cwi_cl_blank_comments(const char *text)
{
    char *copy = cwi_strdup(text);
    for (char *at = copy; at && *at;) {
        size_t blank = splice_length(at) + comment_length(at);
        memset(at, ' ', blank);
        at += *at == '"' || *at == '\'' ? literal_length(at) : CWI_MAX(blank, 1);
    }
    return copy;
}

static bool starts_with(const char *word, size_t length, const char *start)
{
    return strlen(start) <= length && strncmp(word, start, strlen(start)) == 0;
}

static bool is_word(const char *word, size_t length, const char *other)
{
    return strlen(other) == length && starts_with(word, length, other);
}

static unsigned uses_of(const char *word, size_t length)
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
    };
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (starts_with(word, length, starts[i].start)) {
            return starts[i].uses;
        }
    }
    bool grouped = is_word(word, length, "local") || is_word(word, length, "__local") ||
                   memmem(word, length, "sub_group", strlen("sub_group"));
    return grouped ? CWI_USES_GROUPS : 0;
}

static bool is_work_item_function(const char *word, size_t length)
{
    return (uses_of(word, length) & (CWI_USES_OFFSET | CWI_USES_SIZE)) ||
           is_word(word, length, "get_global_id") || is_word(word, length, "get_work_dim");
}

static void scan_word(const char *word, size_t length, bool defined, cwi_cl_source *prepared)
{
    prepared->uses |= uses_of(word, length);
    if (defined && is_work_item_function(word, length)) {
        prepared->unsplittable = "its source redefines a work-item function, such as get_group_id";
    } else if (is_word(word, length, "enqueue_kernel")) {
        prepared->unsplittable = "its source enqueues kernels of its own";
    } else if (is_word(word, length, "asm") || starts_with(word, length, "__asm")) {
        /* Assembly that reads a work-item's registers would see those of the part. */
        size_t statement = strcspn(word, ")");
        if (memmem(word, statement, "ctaid", strlen("ctaid")) ||
            memmem(word, statement, "envreg", strlen("envreg"))) {
            prepared->unsplittable = "its source reads the work-group's id in assembly";
        }
        prepared->uses |= CWI_USES_GROUPS;
    }
}

bool cwi_cl_scan(const char *text, cwi_cl_source *prepared)
{
    char *code = cwi_cl_blank_comments(text);
    if (!code) {
        return false;
    }
    bool defines = false;
    for (const char *at = code; *at;) {
        size_t length = strspn(at, word_letters);
        if (length > 0) {
            scan_word(at, length, defines, prepared);
            defines = is_word(at, length, "define") || is_word(at, length, "undef");
        } else if (at[0] == '#' && at[1] == '#') {
            /* Pasted tokens can spell anything. */
            prepared->uses = CWI_USES_ALL;
        }
        at += *at == '"' || *at == '\'' ? literal_length(at) : CWI_MAX(length, 1);
    }
    free(code);
    return true;
}
