/* Puts each bottleneck into words. A figure in a fact is one that a table or an event shows too. */
#include "trace/findings/suspects.h"
#include "trace/units.h"

/* What each wording is given. */
typedef struct subject {
    const cwi_inquiry *inquiry;
    const cwi_timeline *timeline;
    const cwi_analysis *analysis;
    cwi_finding *finding;
    const cwi_event *lead;
    const char *name; /* the lead's */
    const char *data;
} subject;

static cwi_phrase stage_time(const subject *of, cwi_work_stage stage)
{
    return cwi_time_units(of->analysis->stages[stage].time);
}

static cwi_phrase lead_time(const subject *of)
{
    return cwi_time_units(cwi_event_length(of->lead));
}

static cwi_phrase usual_time(const subject *of)
{
    return cwi_time_units(of->inquiry->blames[of->finding->lead].usual);
}

static cwi_phrase others_like_it(const subject *of, const char *what)
{
    size_t more = of->finding->events.count - 1;
    return more ? cwi_phrase_of(" %zu other %s far longer than usual too.", more, what)
                : (cwi_phrase){""};
}

static const cwi_launch_row *lead_task(const subject *of)
{
    return &of->analysis->tasks.items[of->analysis->facts[of->finding->lead].task];
}

/* ---- The host ---- */

static char *slow_file(const subject *of)
{
    of->finding->advice = "See whether it is larger or on slower storage; a large one is best "
                          "taken first, or kept uncompressed.";
    return cwi_format(
        "\"%s\" took %s, where the median is %s.%s", of->name, lead_time(of).text,
        usual_time(of).text,
        others_like_it(of, of->finding->events.count == 2 ? "file took" : "files took").text);
}

static char *files(const subject *of)
{
    of->finding->advice = of->timeline->items.count > 1
                              ? "An uncompressed format, faster storage, or more cores with a "
                                "larger --window would keep the devices supplied."
                              : "An uncompressed format or faster storage would shorten that.";
    return cwi_format("Files took %s to load and %s to save; \"%s\" alone took %s.",
                      stage_time(of, CWI_STAGE_LOAD).text, stage_time(of, CWI_STAGE_SAVE).text,
                      of->name, lead_time(of).text);
}

static char *builds(const subject *of)
{
    of->finding->advice =
        "A process pays that once, and less when the driver has the build in its cache.";
    if (of->finding->events.count == 1) {
        return cwi_format("Building \"%s\" took %s.", of->name, lead_time(of).text);
    }
    return cwi_format("Builds took %s; that of \"%s\" took %s.",
                      stage_time(of, CWI_STAGE_BUILD).text, of->name, lead_time(of).text);
}

static char *first_launches(const subject *of)
{
    size_t count = of->finding->events.count;
    of->finding->advice = "Drivers compile or load a kernel when it first runs at a new size, and "
                          "most cache that for the next run.";
    return cwi_format(
        "The driver stalled %zu time%s before a kernel's first launch of some size, "
        "the longest for \"%s\": "
        "device %d waited %s for first launches.",
        count, cwi_plural(count, "s"), of->name, of->lead->place - 1,
        cwi_time_units(of->analysis->usage[of->lead->place].waits[CWI_WAIT_FIRST_LAUNCH]).text);
}

static char *stalls(const subject *of)
{
    size_t count = of->finding->events.count;
    uint64_t delay = of->inquiry->replay.steps[of->finding->lead].delay;
    bool in_driver = of->lead->place > 0 && of->lead->issued + delay / 2 <= of->lead->start;
    of->finding->advice = "Nothing in the trace was running for them: see whether other programs "
                          "take the cores or the device.";
    return cwi_format(
        "%zu command%s stalled for over a millisecond, the worst being \"%s\" for %s in the %s.",
        count, cwi_plural(count, "s"), of->name, cwi_time_units(delay).text,
        in_driver ? "driver" : "scheduler");
}

static char *short_launches(const subject *of)
{
    const cwi_launch_row *row = lead_task(of);
    cwi_fusion_words fusion = cwi_words_for_short_launches(of->timeline, row);
    of->finding->advice = fusion.advice;
    return cwi_format("The cost of launching adds up: \"%s\" has %ju launch%s of %s on average.%s",
                      of->name, (uintmax_t)row->launches, cwi_plural(row->launches, "es"),
                      cwi_time_units(row->total / row->launches).text, fusion.fact.text);
}

static char *host_tasks(const subject *of)
{
    of->finding->advice = "Make it quicker, move it into a kernel, or give the devices independent "
                          "work for that time.";
    return cwi_format("Host tasks took %s, and \"%s\" delayed the run most.",
                      stage_time(of, CWI_STAGE_HOST_TASK).text, of->name);
}

/* The shortest of the program's own spans that covers most of the lead's pause, or NULL. */
static const cwi_event *find_span(const subject *of, uint64_t pause)
{
    uint64_t end = of->inquiry->replay.steps[of->finding->lead].begun;
    const cwi_event *found = NULL;
    for (size_t i = 0; i < of->timeline->events.count; i++) {
        const cwi_event *span = &of->timeline->events.items[i];
        bool covers = CWI_MIN(span->end, end) > CWI_MAX(span->start, end - pause) + pause / 2;
        if (span->category == CWI_CATEGORY_OTHER && span->item == of->lead->item && covers &&
            (!found || cwi_event_length(span) < cwi_event_length(found))) {
            found = span;
        }
    }
    return found;
}

static char *program(const subject *of)
{
    uint64_t pause = of->inquiry->replay.steps[of->finding->lead].pause;
    const cwi_event *span = find_span(of, pause);
    of->finding->advice =
        "Do less between one run and the next, or submit the next before waiting for the last.";
    if (span) {
        return cwi_format("The program itself took up to %s between its calls, in its span \"%s\".",
                          cwi_time_units(pause).text, cwi_word_text(of->timeline, span->name));
    }
    return cwi_format("The program itself took up to %s between its calls.",
                      cwi_time_units(pause).text);
}

/* ---- Memory ---- */

static char *allocations(const subject *of)
{
    bool has_gpu = false;
    for (size_t place = 1; place < of->timeline->place_count; place++) {
        has_gpu |= cwi_place_is(of->timeline, place, "gpu");
    }
    of->finding->advice =
        of->lead->place == 0 && has_gpu
            ? "Host memory is slow to pin for a GPU. Data gets some when the host "
              "or a second device needs it, so keep it on one device, or reuse it."
            : "Memory is reused once it is released, so fewer or smaller arrays "
              "at a time need less of that.";
    return cwi_format("Allocating and freeing took %s, of which %s to %s %s (%s).",
                      stage_time(of, CWI_STAGE_ALLOCATION).text, lead_time(of).text, of->name,
                      cwi_byte_units(of->lead->bytes).text, cwi_place_name(of->lead->place).text);
}

/* How often the lead's box went the same way within its item. */
static size_t count_repeats(const subject *of)
{
    size_t count = 0;
    for (size_t i = 0; i < of->finding->events.count; i++) {
        const cwi_event *event = &of->timeline->events.items[of->finding->events.items[i]];
        count += event->data == of->lead->data && event->box == of->lead->box &&
                 event->item == of->lead->item && event->download == of->lead->download &&
                 event->place == of->lead->place;
    }
    return count;
}

static char *transfers(const subject *of)
{
    size_t repeats = count_repeats(of);
    cwi_phrase again = {""};
    of->finding->advice = "Narrower regions or smaller types move fewer bytes, and more work on "
                          "each byte hides the rest.";
    if (repeats > 2) {
        again = cwi_phrase_of(", and was %s %zu times",
                              of->lead->download ? "downloaded" : "uploaded", repeats);
        of->finding->advice = "Data that the library owns stays on the device until the host reads "
                              "or writes it; a borrowed array travels with every run.";
    }
    return cwi_format("Uploads took %s and downloads %s; \"%s\" delayed the run most%s.",
                      stage_time(of, CWI_STAGE_UPLOAD).text,
                      stage_time(of, CWI_STAGE_DOWNLOAD).text, of->data, again.text);
}

static char *eviction(const subject *of)
{
    const cwi_analysis *analysis = of->analysis;
    size_t place = of->lead->place;
    for (size_t other = 1; other < of->timeline->place_count; other++) {
        place = analysis->usage[other].evicted_bytes > analysis->usage[place].evicted_bytes ? other
                                                                                            : place;
    }
    const cwi_data_row *most = analysis->data.items;
    for (size_t i = 1; i < analysis->data.count; i++) {
        most = analysis->data.items[i].evicted_bytes > most->evicted_bytes
                   ? &analysis->data.items[i]
                   : most;
    }
    of->finding->advice = "Raise --memory-limit if it is set, share the data among more devices, "
                          "or use less of it at a time.";
    return cwi_format(
        "The data does not fit: %s evicted %s to stay within %s, and \"%s\" was evicted most.",
        cwi_place_name(place).text, cwi_byte_units(analysis->usage[place].evicted_bytes).text,
        cwi_byte_units(of->timeline->places[place].budget_bytes).text,
        cwi_word_text(of->timeline, most->name));
}

static char *exchange(const subject *of)
{
    bool moves = of->lead->category == CWI_CATEGORY_TRANSFER;
    of->finding->advice =
        "More work in each launch would outweigh that; for work this small, try one device alone.";
    return cwi_format("The devices waited to hand results to each other, most of all %s \"%s\".",
                      moves ? "the data" : "for", moves ? of->data : of->name);
}

static char *copies(const subject *of)
{
    of->finding->advice = of->lead->category == CWI_CATEGORY_COPY
                              ? "Swapping two arrays costs nothing, where copying one does."
                          : of->lead->category == CWI_CATEGORY_FILL
                              ? "An array that a kernel overwrites needs no fill."
                              : "Each part of a reduction has a copy of its own, so reduce into "
                                "less data, or split into fewer parts.";
    return cwi_format(
        "Copies, fills and reductions' merges took %s; the %s of \"%s\" delayed the run most.",
        stage_time(of, CWI_STAGE_COPY).text, of->name, of->data);
}

/* ---- Launches ---- */

static char *slow_launches(const subject *of)
{
    of->finding->advice = "The work-items are as many, so look at its arguments and data, and at "
                          "what else uses the device.";
    return cwi_format(
        "A launch of \"%s\" took %s, where the median is %s.%s", of->name, lead_time(of).text,
        usual_time(of).text,
        others_like_it(of, of->finding->events.count == 2 ? "launch took" : "launches took").text);
}

static char *uneven_parts(const subject *of)
{
    const cwi_event *shortest = of->lead;
    for (size_t i = 0; i < of->analysis->launches.count; i++) {
        const cwi_event *other = of->analysis->launches.items[i];
        if (other->run == of->lead->run && other->task_id == of->lead->task_id &&
            other->place != of->lead->place &&
            (shortest == of->lead || cwi_event_length(other) < cwi_event_length(shortest))) {
            shortest = other;
        }
    }
    of->finding->advice =
        strstr(cwi_word_text(of->timeline, of->lead->reason), "task asks")
            ? "The task asks for equal parts; an automatic split follows the devices' speed."
            : "Cuts follow measured speed, so either some work-items cost more than others, or a "
              "device's speed varies as it shares its cores.";
    return cwi_format(
        "The parts of \"%s\" were uneven: at worst %s on device %d beside %s on device %d.",
        of->name, lead_time(of).text, of->lead->place - 1,
        cwi_time_units(cwi_event_length(shortest)).text, shortest->place - 1);
}

static char *unsplit(const subject *of)
{
    static const char *const remedies[CWI_UNSPLIT_COUNT] = {
        [CWI_UNSPLIT_UNKNOWN] =
            "A launch is split if it is long enough and all that it writes follows its work-items.",
        [CWI_UNSPLIT_PINNED] = "Allow it more devices.",
        [CWI_UNSPLIT_OFF] = "Leave its `split` automatic.",
        [CWI_UNSPLIT_POLICY] = "The default policy does.",
        [CWI_UNSPLIT_FLOAT_SUM] = "Give it a number of parts with `split`.",
        [CWI_UNSPLIT_REGION] =
            "See `clweave plan` or cw_graph_explain, and declare what each work-item writes.",
        [CWI_UNSPLIT_OVERLAP] = "Write to other data than it reads.",
        [CWI_UNSPLIT_REDUCTION] =
            "Reduce into data of the parameter's type that is no other argument.",
        [CWI_UNSPLIT_NARROW] = "Give it smaller work-groups, or submit independent work beside it.",
        [CWI_UNSPLIT_SHORT] =
            "Give each task more work, or submit independent work beside the chain.",
    };
    cwi_unsplit reason = of->lead->unsplit;
    of->finding->advice =
        remedies[reason] ? remedies[reason] : "Submit independent work beside it.";
    return cwi_format("\"%s\" ran on one device while others were idle: %s%s%s%s.", of->name,
                      cwi_unsplit_label(reason), of->lead->data ? " (\"" : "", of->data,
                      of->lead->data ? "\")" : "");
}

void cwi_put_into_words(const cwi_inquiry *inquiry, cwi_suspect suspect, cwi_finding *finding)
{
    static const struct {
        const char *kind;
        char *(*word)(const subject *of);
    } wordings[CWI_SUSPECT_COUNT] = {
        [CWI_SUSPECT_SLOW_FILE] = {"slow_file", slow_file},
        [CWI_SUSPECT_FILES] = {"files", files},
        [CWI_SUSPECT_BUILDS] = {"builds", builds},
        [CWI_SUSPECT_FIRST_LAUNCHES] = {"first_launches", first_launches},
        [CWI_SUSPECT_STALLS] = {"stalls", stalls},
        [CWI_SUSPECT_SHORT_LAUNCHES] = {"short_launches", short_launches},
        [CWI_SUSPECT_HOST_TASKS] = {"host_tasks", host_tasks},
        [CWI_SUSPECT_PROGRAM] = {"program", program},
        [CWI_SUSPECT_ALLOCATIONS] = {"allocations", allocations},
        [CWI_SUSPECT_TRANSFERS] = {"transfers", transfers},
        [CWI_SUSPECT_EVICTION] = {"eviction", eviction},
        [CWI_SUSPECT_EXCHANGE] = {"exchange", exchange},
        [CWI_SUSPECT_COPIES] = {"copies", copies},
        [CWI_SUSPECT_SLOW_LAUNCHES] = {"slow_launches", slow_launches},
        [CWI_SUSPECT_UNEVEN_PARTS] = {"uneven_parts", uneven_parts},
        [CWI_SUSPECT_UNSPLIT] = {"unsplit", unsplit},
    };
    const cwi_timeline *timeline = inquiry->timeline;
    const cwi_event *lead = &timeline->events.items[finding->lead];
    const subject of = {inquiry,
                        timeline,
                        inquiry->analysis,
                        finding,
                        lead,
                        cwi_word_text(timeline, lead->name),
                        cwi_word_text(timeline, lead->data)};
    finding->kind = wordings[suspect].kind;
    finding->fact = wordings[suspect].word(&of);
}
