/* Builds programs on a runtime with a folder of its own, and looks at their listings. */
#ifndef TESTS_CLANG_RIG_H
#define TESTS_CLANG_RIG_H

#include "backend/backend.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN_KERNEL "kernel void plain(global int *a) { a[get_global_id(0)] = 4711; }\n"

typedef struct rig {
    scratch folder;
    scratch cache;
    cw_runtime *runtime;
} rig;

/* Leaves the runtime closed, so that a test can first choose its Clang. */
rig rig_make(void);
void rig_remove(rig *own);

/* Replaces the runtime. The cache stays. The CPU, unless `params` names devices. */
void rig_open(rig *own, const cw_runtime_params *params);

/* Later runtimes get a Clang that counts its runs and then does `script`, in which $real is the
 * true one. */
void rig_fake_clang(const rig *own, const char *script);
size_t rig_clang_runs(const rig *own);

/* The build must succeed. Its file is main.cl in the folder, and it lasts as long as the runtime.
 */
const cwi_program_facts *rig_build(rig *own, const char *source, const char *options);

/* The only one. */
const char *listing_of(const cwi_program_facts *facts);

#define assert_has(text, ...) assert_outcome(CW_OK, CW_OK, text, __VA_ARGS__)
#define assert_lacks(text, part) assert_null(strstr(text, part))

/* The reason, of a program that must have no listing. */
const char *why_unlisted(const cwi_program_facts *facts);

#endif
