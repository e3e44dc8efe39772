/* Builds programs on a runtime with a folder of its own, and looks at their listings. */
#include "clang/rig.h"

#include "reader/clang/internal.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <sys/stat.h>

/* The one that the tests were started with. */
static const char *real_clang(void)
{
    static scratch real;
    if (!*real.path) {
        cwi_clang *clang = cwi_clang_open();
        if (cwi_clang_absence(clang)) {
            fail_msg("%s", cwi_clang_absence(clang));
        }
        (void)snprintf(real.path, sizeof real.path, "%s", clang->path);
        cwi_clang_close(clang);
    }
    return real.path;
}

rig rig_make(void)
{
    assert_int_equal(setenv("CLWEAVE_CLANG", real_clang(), 1), 0);
    assert_int_equal(unsetenv("CLWEAVE_CLANG_MS"), 0);
    rig own = {.folder = scratch_make()};
    own.cache = scratch_in(&own.folder, "cache");
    return own;
}

void rig_remove(rig *own)
{
    assert_ok(cw_runtime_destroy(own->runtime));
    scratch_remove(&own->folder);
}

void rig_open(rig *own, const cw_runtime_params *params)
{
    cw_runtime_params known = params ? *params : (cw_runtime_params){.struct_size = sizeof known};
    known.devices = known.devices ? known.devices : "cpu";
    known.cache = known.cache ? known.cache : own->cache.path;
    assert_ok(cw_runtime_destroy(own->runtime));
    own->runtime = cw_runtime_create(&known);
    assert_outcome(cw_runtime_status(own->runtime), CW_OK, cw_runtime_error(own->runtime), "");
}

void rig_fake_clang(const rig *own, const char *script)
{
    scratch fake = scratch_in(&own->folder, "fake");
    char *text = cwi_format("#!/bin/sh\nreal='%s'\ncd '%s'\nprintf x >>runs\n%s\n", real_clang(),
                            own->folder.path, script);
    scratch_write(&fake, text, strlen(text));
    free(text);
    assert_int_equal(chmod(fake.path, 0700), 0);
    assert_int_equal(setenv("CLWEAVE_CLANG", fake.path, 1), 0);
}

size_t rig_clang_runs(const rig *own)
{
    struct stat status;
    return stat(scratch_in(&own->folder, "runs").path, &status) == 0 ? (size_t)status.st_size : 0;
}

const cwi_program_facts *rig_build(rig *own, const char *source, const char *options)
{
    scratch file = scratch_in(&own->folder, "main.cl");
    cw_program *program = cw_program_create(
        own->runtime, cw_program_params(.source = source, .file = file.path, .options = options));
    assert_outcome(cw_program_status(program), CW_OK, cw_program_error(program), "");
    return program->facts;
}

const char *listing_of(const cwi_program_facts *facts)
{
    if (facts->unlisted) {
        fail_msg("unlisted: %s", facts->unlisted);
    }
    assert_int_equal(facts->listing_count, 1);
    return facts->listings[0];
}

const char *why_unlisted(const cwi_program_facts *facts)
{
    assert_int_equal(facts->listing_count, 0);
    assert_non_null(facts->unlisted);
    return facts->unlisted;
}
