/* Takes the fields of an event as the timeline stores them, and notes those that make no sense. */
#ifndef CWI_TRACE_READ_FIELDS_H
#define CWI_TRACE_READ_FIELDS_H

#include "trace/read/scan.h"
#include "trace/read/timeline.h"

typedef struct cwi_reader {
    cwi_timeline *timeline;
    cwi_scanner scanner;
    cwi_index words;
    cwi_index tracks;
    cwi_index items; /* by their numbers in the file */
    cwi_index lists;
    CWI_ARRAY(cwi_word_list) list_starts;
    CWI_ARRAY(cwi_event) item_events; /* one for each item, as far as it is known */
    bool has_header;
    size_t last_place; /* the highest that any event names */

    /* The first event that makes no sense. It counts as damage only if the file turns out to be a
     * clweave trace: another program's gets a better message than that. */
    cwi_phrase flaw;
    size_t flaw_offset;
} cwi_reader;

void cwi_note_flaw(cwi_reader *from, const char *key, const char *problem);
void cwi_require_key(cwi_reader *from, const cwi_value *object, const char *key);

/* Fails the reading unless there was `enough`, which it returns. */
bool cwi_require_memory(cwi_reader *from, bool enough);

cwi_word cwi_intern(cwi_reader *from, cwi_chars text);

/* For all of these, a missing field is zero, empty or NULL. */
uint64_t cwi_read_scaled(cwi_reader *from, const cwi_value *value, const char *key, double scale);
uint64_t cwi_read_count(cwi_reader *from, const cwi_value *object, const char *key);
uint64_t cwi_read_time(cwi_reader *from, const cwi_value *object, const char *key);
bool cwi_read_flag(const cwi_value *object, const char *key);
cwi_chars cwi_read_text(cwi_reader *from, const cwi_value *object, const char *key);
cwi_word cwi_read_word(cwi_reader *from, const cwi_value *object, const char *key);
const cwi_value *cwi_read_array(cwi_reader *from, const cwi_value *object, const char *key);
cwi_word_list cwi_read_list(cwi_reader *from, const cwi_value *object, const char *key);

#endif
