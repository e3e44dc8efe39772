/* A Clang that is missing or misbehaves, and a host with signals and children of its own. */
#include "base/text.h"
#include "clang/rig.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char cut_short[] = "\"$real\" \"$@\" | head -n -3";

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder)) {
        count++;
    }
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static void assert_no_children(void)
{
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static void assert_survives(const char *script, const char *source, const char *cause)
{
    rig own = rig_make();
    rig_fake_clang(&own, script);
    rig_open(&own, NULL);
    size_t descriptors = count_descriptors();
    const cwi_program_facts *facts = rig_build(&own, source, NULL);
    assert_has(why_unlisted(facts), cause, "CLWEAVE_CLANG");
    assert_int_equal(facts->kernel_count, 1);
    assert_int_equal(count_descriptors(), descriptors);
    assert_no_children();
    rig_remove(&own);
}

TEST(a_clang_that_crashes_floods_or_babbles_leaves_the_program_unlisted)
{
    assert_survives("kill -KILL $$", PLAIN_KERNEL, "crashed with signal 9");
    assert_survives("exec yes", PLAIN_KERNEL, "more than 64 MiB");
    assert_survives("exec yes >&2", PLAIN_KERNEL, "more than 64 MiB");
    assert_survives("echo hello", PLAIN_KERNEL, "without a whole listing");
    assert_survives("echo no licence >&2; exit 3", PLAIN_KERNEL, "no licence");
    assert_survives(cut_short, PLAIN_KERNEL, "without a whole listing");
    assert_survives("exec \"$real\" -U__clang_major__ -D__clang_major__=14 \"$@\"", PLAIN_KERNEL,
                    "too old");
}

TEST(a_clang_that_does_not_read_raises_no_sigpipe)
{
    cwi_text text = {0};
    cwi_text_print(&text, "%s/*%*s*/\n", PLAIN_KERNEL, 1 << 20, "");
    char *source = cwi_text_finish(&text);
    assert_survives("exec <&-; exit 1", source, "without a whole listing");
    free(source);
}

TEST(a_hang_is_paid_once)
{
    static const char *const hangs[] = {"exec sleep 1000", "exec sleep 1000 <&- >&- 2>&-"};
    for (size_t i = 0; i < sizeof hangs / sizeof *hangs; i++) {
        rig own = rig_make();
        rig_fake_clang(&own, hangs[i]);
        assert_int_equal(setenv("CLWEAVE_CLANG_MS", "300", 1), 0);
        rig_open(&own, i ? cw_runtime_params(.cache = "") : NULL);
        assert_has(why_unlisted(rig_build(&own, PLAIN_KERNEL, NULL)), "time", "CLWEAVE_CLANG_MS");
        assert_no_children();
        size_t runs = rig_clang_runs(&own);
        if (i == 0) {
            rig_open(&own, NULL);
        }
        assert_has(why_unlisted(rig_build(&own, PLAIN_KERNEL, "-DOTHER")), "ran out of time");
        assert_int_equal(rig_clang_runs(&own), runs);
        rig_remove(&own);
    }
}

TEST(a_missing_clang_is_named_with_what_to_install)
{
    rig own = rig_make();
    assert_int_equal(setenv("CLWEAVE_CLANG", scratch_in(&own.folder, "none").path, 1), 0);
    rig_open(&own, NULL);
    assert_has(why_unlisted(rig_build(&own, PLAIN_KERNEL, NULL)), "/none", "apt install clang");
    rig_remove(&own);
}

static void open_with_path(rig *own)
{
    const char *current = getenv("PATH");
    char *path = cwi_strdup(current ? current : "");
    assert_int_equal(unsetenv("CLWEAVE_CLANG"), 0);
    assert_int_equal(setenv("PATH", own->folder.path, 1), 0);
    rig_open(own, NULL);
    assert_int_equal(setenv("PATH", path, 1), 0);
    free(path);
}

TEST(the_path_is_searched_for_a_clang_that_is_new_enough)
{
    rig own = rig_make();
    rig_fake_clang(&own, "exec \"$real\" \"$@\"");
    scratch old = scratch_in(&own.folder, "clang-14");
    assert_int_equal(rename(scratch_in(&own.folder, "fake").path, old.path), 0);
    assert_int_equal(symlink(old.path, scratch_in(&own.folder, "clang").path), 0);
    open_with_path(&own);
    assert_has(why_unlisted(rig_build(&own, PLAIN_KERNEL, NULL)), "not found", "apt install clang");

    assert_int_equal(rename(old.path, scratch_in(&own.folder, "clang-21").path), 0);
    open_with_path(&own);
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, NULL)), "4711");
    assert_int_equal(rig_clang_runs(&own), 1);
    rig_remove(&own);
}

TEST(no_clang_is_run_when_inference_is_off)
{
    rig own = rig_make();
    rig_fake_clang(&own, "exit 1");
    rig_open(&own, cw_runtime_params(.no_infer = true));
    assert_has(why_unlisted(rig_build(&own, PLAIN_KERNEL, NULL)), "switched off");
    assert_int_equal(setenv("CLWEAVE_INFER", "0", 1), 0);
    rig_open(&own, NULL);
    assert_int_equal(unsetenv("CLWEAVE_INFER"), 0);
    assert_has(why_unlisted(rig_build(&own, PLAIN_KERNEL, NULL)), "switched off");
    assert_int_equal(rig_clang_runs(&own), 0);
    rig_remove(&own);
}

TEST(without_an_exit_status_a_whole_listing_is_told_from_a_broken_one)
{
    rig own = rig_make();
    rig_open(&own, NULL);
    assert_true(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    const cwi_program_facts *facts = rig_build(&own, PLAIN_KERNEL, NULL);
    assert_survives(cut_short, PLAIN_KERNEL, "without a whole listing");
    assert_true(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
    assert_has(listing_of(facts), "4711");
    rig_remove(&own);
}

static void reap_all(int number)
{
    (void)number;
    int saved = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
    errno = saved;
}

TEST(a_host_may_reap_every_child)
{
    rig own = rig_make();
    rig_open(&own, NULL);
    struct sigaction before;
    struct sigaction after;
    assert_int_equal(sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_all}, &before), 0);
    const cwi_program_facts *facts = rig_build(&own, PLAIN_KERNEL, NULL);
    assert_int_equal(sigaction(SIGCHLD, &before, &after), 0);
    assert_true(after.sa_handler == reap_all);
    assert_has(listing_of(facts), "4711");
    rig_remove(&own);
}

TEST(the_hosts_own_child_is_left_for_the_host)
{
    pid_t child = 0;
    char *arguments[] = {"sh", "-c", "exit 7", NULL};
    assert_int_equal(posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ), 0);
    siginfo_t ended;
    assert_int_equal(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT), 0);
    rig own = rig_make();
    rig_open(&own, NULL);
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, NULL)), "4711");
    int status = 0;
    assert_int_equal(waitpid(-1, &status, WNOHANG), child);
    assert_int_equal(WEXITSTATUS(status), 7);
    assert_no_children();
    rig_remove(&own);
}
