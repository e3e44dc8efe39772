/* The cache of listings: hits, damage and limits. */
#include "base/alloc.h"
#include "reader/clang/cache.h"
#include "clang/rig.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const char true_clang[] = "exec \"$real\" \"$@\"";

/* Its branch is not the one that Clang would take, and it needs a value from the driver. */
static const char awkward[] = "kernel void k(global int *a) {\n"
                              "#ifndef __SPIR__\n"
                              "    a[0] = 4711 + __clang_major__;\n"
                              "#endif\n"
                              "}\n";

static glob_t entries_of(const rig *own)
{
    glob_t found;
    assert_int_equal(glob(scratch_in(&own->cache, "listings/*").path, 0, NULL, &found), 0);
    return found;
}

TEST(a_cached_build_starts_no_process)
{
    rig own = rig_make();
    rig_fake_clang(&own, true_clang);
    rig_open(&own, NULL);
    char *first = cwi_strdup(listing_of(rig_build(&own, awkward, NULL)));
    size_t runs = rig_clang_runs(&own);
    rig_open(&own, NULL);
    assert_string_equal(listing_of(rig_build(&own, awkward, NULL)), first);
    assert_int_equal(rig_clang_runs(&own), runs);

    rig_fake_clang(&own, "exit 1 # another Clang in the same place");
    rig_open(&own, NULL);
    assert_has(why_unlisted(rig_build(&own, awkward, NULL)), "without a whole listing");
    free(first);
    rig_remove(&own);
}

TEST(a_changed_option_or_included_file_is_listed_anew)
{
    static const char source[] = "#include \"n.h\"\nkernel void k(global int *a) { *a = M + N; }";
    rig own = rig_make();
    scratch included = scratch_in(&own.folder, "n.h");
    rig_open(&own, NULL);
    scratch_write(&included, "#define N 1", 11);
    assert_has(listing_of(rig_build(&own, source, "-DM=7000")), "i32 7001");
    assert_has(listing_of(rig_build(&own, source, "-DM=8000")), "i32 8001");
    scratch_write(&included, "#define N 2", 11);
    assert_has(listing_of(rig_build(&own, source, "-DM=8000")), "i32 8002");
    rig_remove(&own);
}

static void damage(const char *path, int way)
{
    int file = open(path, O_RDWR);
    off_t bytes = lseek(file, 0, SEEK_END);
    char last = 0;
    assert_int_equal(pread(file, &last, 1, bytes - 1), 1);
    last ^= 1;
    assert_true(way == 0 ? pwrite(file, &last, 1, bytes - 1) == 1
                         : ftruncate(file, way == 1 ? bytes - 1 : 0) == 0);
    assert_int_equal(close(file), 0);
}

TEST(a_damaged_entry_is_ignored_and_replaced)
{
    rig own = rig_make();
    rig_fake_clang(&own, true_clang);
    rig_open(&own, NULL);
    const char *first = listing_of(rig_build(&own, awkward, NULL));
    for (int way = 0; way < 3; way++) {
        glob_t entries = entries_of(&own);
        for (size_t i = 0; i < entries.gl_pathc; i++) {
            damage(entries.gl_pathv[i], way);
        }
        globfree(&entries);
        size_t runs = rig_clang_runs(&own);
        assert_string_equal(listing_of(rig_build(&own, awkward, NULL)), first);
        assert_true(rig_clang_runs(&own) > runs);
        runs = rig_clang_runs(&own);
        assert_string_equal(listing_of(rig_build(&own, awkward, NULL)), first);
        assert_int_equal(rig_clang_runs(&own), runs);
    }
    rig_remove(&own);
}

TEST(a_cache_that_cannot_be_written_does_no_harm)
{
    rig own = rig_make();
    scratch_write(&own.cache, "a file", 6);
    rig_open(&own, NULL);
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, NULL)), "4711");
    rig_remove(&own);
}

static bool is_kept(const rig *own, uint64_t number)
{
    char *text = cwi_cache_recall(own->cache.path, cwi_cache_key_of("test", number));
    bool kept = text != NULL;
    free(text);
    return kept;
}

TEST(the_entries_used_longest_ago_make_room)
{
    rig own = rig_make();
    for (uint64_t number = 0; number < CWI_CACHE_MOST_ENTRIES + 10; number++) {
        cwi_cache_store(own.cache.path, cwi_cache_key_of("test", number), "text");
    }
    glob_t entries = entries_of(&own);
    for (size_t i = 0; i < entries.gl_pathc; i++) {
        const struct timespec long_ago[2] = {{1000, 0}, {1000, 0}};
        assert_int_equal(utimensat(AT_FDCWD, entries.gl_pathv[i], long_ago, 0), 0);
    }
    globfree(&entries);
    assert_true(is_kept(&own, 0));
    cwi_cache_trim(own.cache.path);
    entries = entries_of(&own);
    assert_int_equal(entries.gl_pathc, CWI_CACHE_MOST_ENTRIES);
    globfree(&entries);

    scratch large = scratch_in(&own.cache, "listings/0123456789abcdef");
    scratch_write(&large, "", 0);
    assert_int_equal(truncate(large.path, CWI_CACHE_MOST_BYTES - 40), 0);
    cwi_cache_trim(own.cache.path);
    entries = entries_of(&own);
    assert_int_equal(entries.gl_pathc, 2);
    globfree(&entries);
    assert_true(is_kept(&own, 0));
    rig_remove(&own);
}
