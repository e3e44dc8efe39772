/* The layer's record of the application's objects and calls. All of it is thread-safe. */
#ifndef TESTS_FAULTS_LEDGER_H
#define TESTS_FAULTS_LEDGER_H

#include <stdbool.h>
#include <stddef.h>

/* ---- ledger.c ---- */

/* `relative` is any object of the same context, or NULL for a context. False, with nothing added,
 * if the context has no room for `bytes` more within `limit`. */
bool ledger_add(const void *object, const void *relative, size_t bytes, size_t limit);
void ledger_retain(const void *object);
void ledger_release(const void *object);

/* Whether `object` is NULL, or alive in the context of `relative`. Counts a misuse if not. */
bool ledger_belongs(const void *object, const void *relative);

/* The same for a kernel's argument, which may be no object at all. */
bool ledger_may_pass(const void *value, const void *kernel);

/* Marks an event as failed, or the context of an object as lost. */
void ledger_fail(const void *event);
void ledger_lose(const void *relative);
bool ledger_has_failed(const void *event);
bool ledger_is_lost(const void *relative);

/* An event remembers its queue as that is now. */
void ledger_enqueue(const void *event, const void *queue);
void ledger_flush(const void *queue);
void ledger_set_profiling(const void *queue, bool on);

/* From now on the new events of the object's context fail. */
void ledger_fail_later(const void *relative);

/* These count a misuse if they are false. */
bool ledger_may_await(const void *event, const void *queue);
bool ledger_has_times(const void *event);

void ledger_count(size_t *live, size_t *misused);
void ledger_forget_misuse(void);

/* ---- rules.c ---- */

typedef enum verdict { PASS, REFUSE, FAIL, LOSE, DROP, DELAY } verdict;

/* Counts a call, and says what is to become of it. `call` is a string constant. */
verdict rules_judge(const char *call);
size_t rules_memory_limit(void);

/* SIZE_MAX if there is no such rule. */
size_t rules_stamp_divisor(void);
bool rules_count_code(void);
bool rules_pad_local(void);
bool rules_have_quirk(const char *name);
void rules_note_event(void);
void rules_note_unsized_launch(void);
void rules_note_fault(const char *call, size_t number);

#endif
