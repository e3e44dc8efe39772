/* Growing text, for the sources that the backend writes. */
#include "backend/opencl/text.h"

#include <stdlib.h>

void cwi_cl_text_add(cwi_cl_text *text, const char *bytes, size_t count)
{
    text->failed = text->failed || !CWI_RESERVE(text->bytes, count);
    if (!text->failed && count > 0) {
        memcpy(text->bytes.items + text->bytes.count, bytes, count);
        text->bytes.count += count;
    }
}

void cwi_cl_text_print(cwi_cl_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *printed = cwi_vformat(format, arguments);
    va_end(arguments);
    if (printed) {
        cwi_cl_text_add(text, printed, strlen(printed));
    } else {
        text->failed = true;
    }
    free(printed);
}

char *cwi_cl_text_finish(cwi_cl_text *text)
{
    cwi_cl_text_add(text, "", 1);
    char *string = text->bytes.items;
    if (text->failed) {
        free(string);
        string = NULL;
    }
    *text = (cwi_cl_text){0};
    return string;
}
