/* A growing piece of text. */
#include "base/text.h"

#include <stdlib.h>

void cwi_text_free(cwi_text *text)
{
    free(text->bytes.items);
    *text = (cwi_text){0};
}

void cwi_text_add_bytes(cwi_text *text, const void *bytes, size_t count)
{
    if (count == 0 || text->failed) {
        return;
    }
    if (!CWI_RESERVE(text->bytes, count)) {
        text->failed = true;
        return;
    }
    memcpy(text->bytes.items + text->bytes.count, bytes, count);
    text->bytes.count += count;
}

void cwi_text_print(cwi_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *printed = cwi_vformat(format, arguments);
    va_end(arguments);
    if (printed) {
        cwi_text_add(text, printed);
    } else {
        text->failed = true;
    }
    free(printed);
}

char *cwi_text_finish(cwi_text *text)
{
    cwi_text_add_bytes(text, "", 1);
    if (text->failed) {
        cwi_text_free(text);
    }
    char *string = text->bytes.items;
    *text = (cwi_text){0};
    return string;
}
