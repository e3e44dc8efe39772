/* What a completed item was made from, and what it made.
 *
 * A receipt is one line with the format's version, the key, a digest of the sizes and times of the
 * data's outputs, and a checksum of the log of files that follows the line. */
#include "records/receipt.h"

#include "support/digest.h"
#include "support/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RECEIPT_VERSION = 2, DIGEST_DIGITS = 16 };

static uint64_t digest_inputs(uint64_t digest, const item *subject)
{
    for (size_t i = 0; i < subject->array_count; i++) {
        digest = digest_number(digest, subject->arrays[i].input_stamp);
    }
    return digest;
}

/* Only the variables that the computation names count, so that a sweep can grow, or its rows move,
 * without changing the keys of the items that it had. */
uint64_t receipt_key(const item *subject, uint64_t programs)
{
    const job *work = subject->work;
    uint64_t variables = 0;
    for (const variable *each = subject->names.variables; each; each = each->outer) {
        uint64_t own = digest_text(DIGEST_START, each->name);
        if (each->is_input) {
            char *place = path_resolve(each->value.text);
            variables += digest_number(digest_text(own, place), path_stamp(place, false));
            free(place);
        } else if (mentions_have(&work->computed_from, each->name)) {
            variables += checksum(own, each->value.text, strlen(each->value.text));
        }
    }
    return digest_inputs(digest_number(digest_number(work->computation, programs), variables),
                         subject);
}

/* 0 if one of the outputs is not a file. */
static uint64_t digest_outputs(const item *subject, bool as_written)
{
    uint64_t digest = DIGEST_START;
    for (size_t i = 0; digest && i < subject->array_count; i++) {
        const array *data = &subject->arrays[i];
        if (data->output.path) {
            uint64_t stamp = as_written ? data->output_stamp : path_stamp(data->output.path, false);
            digest = stamp ? digest_number(digest, stamp) : 0;
        }
    }
    return digest;
}

static phrase first_line(uint64_t key, uint64_t outputs, const char *log, size_t log_size)
{
    return phrase_of("clweave-done %d %016" PRIx64 " %016" PRIx64 " %016" PRIx64 "\n",
                     RECEIPT_VERSION, key, checksum(DIGEST_START, log, log_size), outputs);
}

char *receipt_make(const item *subject, uint64_t key, const file_log *log, size_t *size)
{
    char *receipt = NULL;
    FILE *file = allocated(open_memstream(&receipt, size));
    size_t length = strlen(first_line(0, 0, "", 0).text);
    fprintf(file, "%*s", (int)length, "");
    file_log_write(log, file);
    allocated(fclose(file) == 0 ? receipt : NULL);
    phrase line = first_line(key, digest_outputs(subject, true), receipt + length, *size - length);
    return memcpy(receipt, line.text, length);
}

receipt_verdict receipt_check(const item *subject, uint64_t key, const char *receipt, size_t size)
{
    receipt_verdict verdict = {0};
    size_t length = strlen(first_line(0, 0, "", 0).text);
    if (size < length) {
        return verdict;
    }
    uint64_t outputs = digest_outputs(subject, false);
    phrase line = first_line(key, outputs, receipt + length, size - length);
    file_log log = {.job_path = subject->work->path};
    verdict.inputs_hold = memcmp(receipt, line.text, length - DIGEST_DIGITS - 1) == 0 &&
                          file_log_parse(&log, receipt + length, size - length) &&
                          !file_log_find_change(&log, false);
    verdict.outputs_hold = verdict.inputs_hold && outputs &&
                           memcmp(receipt, line.text, length) == 0 &&
                           !file_log_find_change(&log, true);
    verdict.identity = file_log_digest(key, &log);
    file_log_clear(&log);
    return verdict;
}

/* That release took the whole job and all parameters, and the item's file or else its title. */
bool receipt_check_first_version(const item *subject, uint64_t programs, const char *receipt,
                                 size_t size)
{
    const variable *file = scope_find(&subject->names, "item");
    uint64_t digest = digest_number(subject->work->digest, programs);
    if (file && file->is_input) {
        digest = digest_number(digest, path_stamp(file->value.text, true));
    } else if (subject->title) {
        digest = digest_text(digest, subject->title);
    }
    uint64_t outputs = digest_outputs(subject, false);
    phrase line = phrase_of("clweave-done 1 %016" PRIx64 " %016" PRIx64 "\n",
                            digest_inputs(digest, subject), outputs);
    return outputs && size == strlen(line.text) && memcmp(receipt, line.text, size) == 0;
}
