/* Puts the user's files and lines into the logs of compilers that ignore #line. */
#include "backend/opencl/source/source.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

static const char *next_line(const char *line)
{
    const char *end = line + strcspn(line, "\n");
    return end + (*end == '\n');
}

/* Prints where line `wanted` of the prepared text came from. */
static void print_place(cwi_text *out, const char *text, size_t wanted)
{
    static const char directive[] = "#line ";
    const char *name = "";
    size_t number = 1;
    for (const char *line = text; *line && wanted > 1; line = next_line(line), wanted--) {
        const char *start = line + strspn(line, " \t");
        char *end = NULL;
        size_t given = strncmp(start, directive, strlen(directive)) == 0
                           ? strtoul(start + strlen(directive), &end, 10)
                           : 0;
        number = given ? given : number + 1;
        name = given && end[0] == ' ' && end[1] == '"' ? end + 2 : name;
    }
    for (; *name && *name != '"'; name++) {
        name += *name == '\\' && name[1];
        cwi_text_add_bytes(out, name, 1);
    }
    cwi_text_print(out, ":%zu", number);
}

char *cwi_cl_translate_log(const char *log, const char *text)
{
    /* What NVIDIA and Oclgrind call the text that they were given. */
    static const char *const own_names[] = {"<kernel>:", "input.cl:"};
    cwi_text out = {0};
    for (const char *line = log; *line; line = next_line(line)) {
        const char *rest = line;
        for (size_t i = 0; i < sizeof own_names / sizeof *own_names; i++) {
            size_t length = strlen(own_names[i]);
            if (strncmp(line, own_names[i], length) == 0 && isdigit((unsigned char)line[length])) {
                char *end = NULL;
                print_place(&out, text, strtoul(line + length, &end, 10));
                rest = end;
            }
        }
        cwi_text_add_bytes(&out, rest, (size_t)(next_line(line) - rest));
    }
    while (out.bytes.count > 0 && isspace((unsigned char)out.bytes.items[out.bytes.count - 1])) {
        out.bytes.count--;
    }
    return cwi_text_finish(&out);
}
