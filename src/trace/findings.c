/* Says in a few plain sentences what mattered most in a trace. */
#include "trace/analysis.h"
#include "trace/units.h"

#include <stdlib.h>

enum {
    MAX_FINDINGS = 6,
    NOTABLE_PERCENT = 15,
    BUSY_PERCENT = 85,
    SHORT_LAUNCH = 20000 /* nanoseconds; below this, launching costs as much as the work */
};

typedef struct writer {
    const cwi_timeline *timeline;
    cwi_analysis *analysis;
    uint64_t build_time;    /* left out of the shares, where it would drown all else */
    uint64_t whole;         /* what the shares are of ... */
    const char *whole_name; /* ... in words */
    bool has_told_a_wait;
    bool failed;
} writer;

/* Takes over `sentence`. The most important findings are added first. */
static void add(writer *out, char *sentence)
{
    bool wanted = out->analysis->findings.count < MAX_FINDINGS;
    if (!wanted || !sentence || !CWI_PUSH(out->analysis->findings, sentence)) {
        out->failed |= wanted;
        free(sentence);
    }
}

/* "The GPU" where that tells it apart, and else "Device 2". */
static cwi_phrase subject(const writer *out, size_t place)
{
    const cwi_timeline *timeline = out->timeline;
    size_t alike = 0;
    for (size_t other = 1; other < timeline->place_count; other++) {
        alike += timeline->places[other].kind == timeline->places[place].kind;
    }
    const char *kind = cwi_word_text(timeline, timeline->places[place].kind);
    if (alike == 1 && strcmp(kind, "gpu") == 0) {
        return cwi_phrase_of("The GPU");
    }
    if (alike == 1 && strcmp(kind, "cpu") == 0) {
        return cwi_phrase_of("The CPU device");
    }
    return cwi_phrase_of("Device %zu", place - 1);
}

static void note_failure(writer *out)
{
    const cwi_timeline *timeline = out->timeline;
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (event->failure) {
            add(out, cwi_format("\"%s\" failed after %s: %s", cwi_word_text(timeline, event->name),
                                cwi_time_units(event->end).text,
                                cwi_word_text(timeline, event->failure)));
            return;
        }
    }
}

static void note_builds(writer *out)
{
    uint64_t longest = 0;
    for (size_t place = 1; place < out->timeline->place_count; place++) {
        longest = CWI_MAX(longest, out->analysis->usage[place].waits[CWI_WAIT_BUILD]);
    }
    unsigned share = cwi_percent(longest, out->whole);
    if (share >= NOTABLE_PERCENT) {
        add(out, cwi_format("Building programs took %s, %u%% of the run. Drivers cache their "
                            "builds, so a second run is often quicker.",
                            cwi_time_units(longest).text, share));
        out->build_time = longest;
        out->whole -= longest;
        out->whole_name = "the time outside builds";
    }
}

/* A device that was never given a launch counts the builds as time out of work. */
static unsigned share_of_wait(const writer *out, size_t place, cwi_wait wait)
{
    const cwi_usage *usage = &out->analysis->usage[place];
    uint64_t time = usage->waits[wait];
    if (wait == CWI_WAIT_NO_WORK && out->build_time > 0) {
        time -= CWI_MIN(time, out->build_time - usage->waits[CWI_WAIT_BUILD]);
    }
    return CWI_MIN(cwi_percent(time, out->whole), 100);
}

static void note_wait(writer *out, size_t worst, cwi_wait wait)
{
    static const char *const words[CWI_WAIT_COUNT][2] = {
        [CWI_WAIT_UPLOAD] = {"waited for uploads",
                             "Owned data stays on the device between runs, and narrower regions "
                             "move fewer bytes."},
        [CWI_WAIT_DOWNLOAD] = {"waited for downloads",
                               "Borrowed data returns to the host after every run, and owned data "
                               "only to make room."},
        [CWI_WAIT_COPY] = {"waited for copies within one memory",
                           "Swapping two arrays costs nothing, where copying one does."},
        [CWI_WAIT_DEPENDENCY] = {"waited for work on other devices",
                                 "Regions that follow the launch let tasks be split and overlap."},
        [CWI_WAIT_HOST_TASK] = {"waited for host tasks",
                                "Independent work in the graph would run meanwhile."},
        [CWI_WAIT_ISSUE] = {"waited for the host to schedule, allocate and launch",
                            "Fewer, longer launches leave less of that."},
        [CWI_WAIT_FILE] = {"waited for files", "Faster storage or an uncompressed format helps."},
        [CWI_WAIT_NO_WORK] = {"had no work",
                              "Submitting more at once, or tasks that can be split, would use it."},
    };
    size_t others = 0;
    for (size_t place = 1; place < out->timeline->place_count; place++) {
        others += place != worst && share_of_wait(out, place, wait) >= NOTABLE_PERCENT;
    }
    cwi_phrase also = {""};
    if (others > 0) {
        also = cwi_phrase_of(", and %zu other device%s at least %d%%", others,
                             others == 1 ? "" : "s", NOTABLE_PERCENT);
    }
    add(out,
        cwi_format("%s %s %u%% of %s%s. %s", subject(out, worst).text, words[wait][0],
                   share_of_wait(out, worst, wait), out->whole_name, also.text, words[wait][1]));
}

/* The three largest waits, each for the device that suffered it most. */
static void note_waits(writer *out)
{
    bool told[CWI_WAIT_COUNT] = {[CWI_WAIT_BUILD] = true};
    for (size_t round = 0; round < 3; round++) {
        unsigned most = NOTABLE_PERCENT - 1;
        size_t worst = 0;
        cwi_wait worst_wait = CWI_WAIT_NO_WORK;
        for (size_t place = 1; place < out->timeline->place_count; place++) {
            for (cwi_wait wait = 0; wait < CWI_WAIT_COUNT; wait++) {
                if (!told[wait] && share_of_wait(out, place, wait) > most) {
                    most = share_of_wait(out, place, wait);
                    worst = place;
                    worst_wait = wait;
                }
            }
        }
        if (worst > 0) {
            told[worst_wait] = out->has_told_a_wait = true;
            note_wait(out, worst, worst_wait);
        }
    }
}

static void note_devices(writer *out)
{
    const cwi_usage *usage = out->analysis->usage;
    size_t count = out->timeline->place_count - 1;
    size_t most_evicting = 0;
    unsigned least_busy = 100;
    for (size_t place = 1; place <= count; place++) {
        least_busy = CWI_MIN(least_busy, cwi_percent(usage[place].busy, out->whole));
        if (usage[place].evicted_bytes > usage[most_evicting].evicted_bytes) {
            most_evicting = place;
        }
    }
    if (count > 0 && (least_busy >= BUSY_PERCENT || !out->has_told_a_wait)) {
        add(out, cwi_format("%s was busy %s%u%% of %s: %s",
                            count == 1 ? subject(out, 1).text : "Every device",
                            count == 1 ? "" : "at least ", least_busy, out->whole_name,
                            least_busy >= BUSY_PERCENT ? "the kernels themselves set the pace."
                                                       : "no one cause of idle time stands out."));
    }
    if (most_evicting > 0) {
        add(out,
            cwi_format("%s evicted %s to stay within its budget of %s.",
                       subject(out, most_evicting).text,
                       cwi_byte_units(usage[most_evicting].evicted_bytes).text,
                       cwi_byte_units(out->timeline->places[most_evicting].budget_bytes).text));
    }
}

static void note_critical_path(writer *out)
{
    uint64_t length = out->analysis->critical_length;
    if (length == 0) {
        return;
    }
    unsigned share = CWI_MIN(cwi_percent(length, out->whole), 100);
    add(out, cwi_format("The critical path is %s, %u%% of %s: %s", cwi_time_units(length).text,
                        share, out->whole_name,
                        share >= 75 ? "more devices help only if its tasks are split further."
                                    : "dependencies are not what limits the run."));
}

static void note_kernels(writer *out)
{
    uint64_t total = 0;
    uint64_t launches = 0;
    for (size_t i = 0; i < out->analysis->kernels.count; i++) {
        total += out->analysis->kernels.items[i].total;
        launches += out->analysis->kernels.items[i].launches;
    }
    if (launches == 0) {
        add(out, cwi_strdup("No kernel was launched."));
        return;
    }
    if (launches >= 100 && total / launches < SHORT_LAUNCH) {
        add(out, cwi_format("The %ju launches took %s on average, too little to outweigh the cost "
                            "of launching. Give each more work.",
                            (uintmax_t)launches, cwi_time_units(total / launches).text));
    }
    const cwi_kernel_row *top = out->analysis->kernels.items;
    if (out->analysis->kernels.count > 1) {
        add(out, cwi_format("\"%s\" took %u%% of all kernel time, in %ju launch%s.",
                            cwi_word_text(out->timeline, top->name), cwi_percent(top->total, total),
                            (uintmax_t)top->launches, top->launches == 1 ? "" : "es"));
    }
}

bool cwi_draw_findings(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    writer out = {timeline, analysis, .whole = timeline->length, .whole_name = "the run"};
    if (!timeline->complete) {
        add(&out,
            cwi_strdup("The trace was cut short: this is the run up to its last whole event."));
    }
    if (timeline->simulated) {
        add(&out, cwi_strdup("The run was simulated: all its times are predictions."));
    }
    note_failure(&out);
    note_builds(&out);
    note_waits(&out);
    note_devices(&out);
    note_critical_path(&out);
    note_kernels(&out);
    return !out.failed;
}
