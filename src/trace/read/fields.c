/* Takes the fields of an event as the timeline stores them, and notes those that make no sense. */
#include "trace/read/fields.h"

#include <stdlib.h>

void cwi_note_flaw(cwi_reader *from, const char *key, const char *problem)
{
    if (from->flaw.text[0] == '\0') {
        from->flaw = cwi_phrase_of("an event's \"%s\" %s", key, problem);
        from->flaw_offset = from->scanner.event_offset;
    }
}

bool cwi_require_memory(cwi_reader *from, bool enough)
{
    if (!enough) {
        cwi_fail_memory(from->scanner.error);
    }
    return enough;
}

uint64_t cwi_read_scaled(cwi_reader *from, const cwi_value *value, const char *key, double scale)
{
    double number = value ? value->number * scale : 0;
    if (value &&
        !(value->type == JSON_REAL && number >= 0 && number <= (double)CWI_TRACE_LAST_TIME)) {
        cwi_note_flaw(from, key, "is not a number in range");
        return 0;
    }
    return cwi_trace_time(number);
}

uint64_t cwi_read_count(cwi_reader *from, const cwi_value *object, const char *key)
{
    return cwi_read_scaled(from, cwi_member(object, key), key, 1);
}

uint64_t cwi_read_time(cwi_reader *from, const cwi_value *object, const char *key)
{
    return cwi_read_scaled(from, cwi_member(object, key), key, 1000);
}

bool cwi_read_flag(const cwi_value *object, const char *key)
{
    const cwi_value *value = cwi_member(object, key);
    return value && value->type == JSON_TRUE;
}

static cwi_chars text_of(cwi_reader *from, const cwi_value *value, const char *key)
{
    if (value && value->type != JSON_STRING) {
        cwi_note_flaw(from, key, "is not a string");
    }
    return value && value->type == JSON_STRING ? value->text : (cwi_chars){"", 0};
}

cwi_chars cwi_read_text(cwi_reader *from, const cwi_value *object, const char *key)
{
    return text_of(from, cwi_member(object, key), key);
}

cwi_word cwi_intern(cwi_reader *from, cwi_chars text)
{
    cwi_timeline *timeline = from->timeline;
    size_t word = 0;
    bool enough = from->scanner.error->status == CW_OK &&
                  cwi_index_find(&from->words, text.bytes, text.count, &word);
    if (enough && word == timeline->words.count) {
        char *copy = cwi_alloc(text.count + 1, 1);
        enough = copy && CWI_PUSH(timeline->words, memcpy(copy, text.bytes, text.count));
        if (!enough) {
            free(copy);
        }
    }
    return cwi_require_memory(from, enough) ? (cwi_word)word : 0;
}

cwi_word cwi_read_word(cwi_reader *from, const cwi_value *object, const char *key)
{
    cwi_chars text = cwi_read_text(from, object, key);
    return text.count > 0 ? cwi_intern(from, text) : 0;
}

const cwi_value *cwi_read_array(cwi_reader *from, const cwi_value *object, const char *key)
{
    const cwi_value *value = cwi_member(object, key);
    if (value && value->type != JSON_ARRAY) {
        cwi_note_flaw(from, key, "is not a list");
        return NULL;
    }
    return value;
}

cwi_word_list cwi_read_list(cwi_reader *from, const cwi_value *object, const char *key)
{
    cwi_timeline *timeline = from->timeline;
    const cwi_value *names = cwi_read_array(from, object, key);
    size_t first = timeline->lists.count;
    if (!names || !cwi_require_memory(from, CWI_RESERVE(timeline->lists, names->size))) {
        return 0;
    }
    cwi_word *list = timeline->lists.items + first;
    size_t count = 0;
    for (const cwi_value *name = NULL; (name = cwi_next_member(names, name));) {
        list[count] = cwi_intern(from, text_of(from, name, key));
        count += list[count] != 0;
    }
    list[count++] = 0;

    size_t position = 0;
    bool enough = cwi_index_find(&from->lists, list, count * sizeof *list, &position);
    if (enough && position == from->list_starts.count) {
        timeline->lists.count += count;
        enough = CWI_PUSH(from->list_starts, (cwi_word_list)first);
    }
    return cwi_require_memory(from, enough && position < from->list_starts.count)
               ? from->list_starts.items[position]
               : 0;
}

void cwi_require_key(cwi_reader *from, const cwi_value *object, const char *key)
{
    if (!cwi_member(object, key)) {
        cwi_note_flaw(from, key, "is missing");
    }
}
