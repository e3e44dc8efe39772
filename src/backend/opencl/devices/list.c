/* Reads a device list, such as "gpu,cpu/2". */
#include "backend/opencl/devices/list.h"

#include "base/alloc.h"

#include <strings.h>

enum { LARGEST_NUMBER = 1000000, LONGEST_QUOTE = 60 };

static const char blanks[] = " \t\r\n";

static bool take_number(const char **at, unsigned *number)
{
    const char *start = *at;
    for (*number = 0; **at >= '0' && **at <= '9' && *number <= LARGEST_NUMBER; ++*at) {
        *number = *number * 10 + (unsigned)(**at - '0');
    }
    return *at != start && *number <= LARGEST_NUMBER;
}

static bool take_word(const char **at, const char *word)
{
    if (strncasecmp(*at, word, strlen(word)) != 0) {
        return false;
    }
    *at += strlen(word);
    return true;
}

/* Reads one entry, up to its comma. Returns what is wrong with it, or NULL. */
static const char *take_choice(const char **at, cwi_device_choice *choice)
{
    static const char *const malformed = "write default, all, gpu, cpu or a device's index, "
                                         "optionally followed by /N for N sub-devices, or "
                                         "by /N:K for only the Kth of them";
    *choice = (cwi_device_choice){.pieces = 1};
    *at += strspn(*at, blanks);
    if (take_word(at, "gpu")) {
        choice->kind = CW_DEVICE_GPU;
    } else if (take_word(at, "cpu")) {
        choice->kind = CW_DEVICE_CPU;
    } else if (take_word(at, "default")) {
        choice->once = true;
    } else if (!take_word(at, "all")) {
        unsigned index = 0;
        if (!take_number(at, &index)) {
            return malformed;
        }
        choice->by_index = true;
        choice->index = index;
    }
    if (take_word(at, "/")) {
        if (!take_number(at, &choice->pieces)) {
            return malformed;
        }
        choice->one_piece = take_word(at, ":");
        if (choice->one_piece && !take_number(at, &choice->piece)) {
            return malformed;
        }
    }
    *at += strspn(*at, blanks);
    if (**at != ',' && **at != '\0') {
        return malformed;
    }
    if (choice->pieces < 1 || choice->pieces > CWI_MAX_DEVICES) {
        return "a device can be cut into 1 to 64 sub-devices";
    }
    return choice->piece < choice->pieces ? NULL : "in /N:K the sub-devices count from 0 to N - 1";
}

cw_status cwi_parse_device_list(const char *text, cwi_device_list *list, cwi_error *error)
{
    list->count = 0;
    const char *at = text;
    do {
        if (list->count == CWI_MAX_DEVICES) {
            return cwi_fail(error, CW_ERROR_INVALID, "the device list has more than %d entries",
                            CWI_MAX_DEVICES);
        }
        const char *entry = at;
        const char *problem = take_choice(&at, &list->choices[list->count++]);
        if (problem) {
            return cwi_fail(error, CW_ERROR_INVALID, "the device list has the entry '%.*s': %s",
                            (int)CWI_MIN(strcspn(entry, ","), LONGEST_QUOTE), entry, problem);
        }
    } while (*at++ == ',');
    return CW_OK;
}
