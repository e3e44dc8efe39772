/* Says in words why a launch cannot be cut. */
#include "graph/code.h"
#include "graph/splittable.h"

/* Such as " (argument 2, at heat.cl:12)". */
static cwi_phrase place_of(const cwi_body *body, const cwi_access *access)
{
    if (!access->is_derived) {
        return cwi_phrase_of(" (argument %u)", access->position + 1U);
    }
    return cwi_phrase_of(" (argument %u, at %s)", access->position + 1U,
                         cwi_access_line(body, access).text);
}

/* The `room` of a launch that may also stay whole. */
#define AMPLE SIZE_MAX

/* Each part holds all of the data that it reduces into. */
static bool can_reduce_within(const cw_data *data, size_t room)
{
    return cwi_box_volume(&data->whole) * data->element_bytes < room;
}

static const char *way_to_separate(const cwi_body *body, const cwi_access *writer, size_t room)
{
    const cw_data *data = cwi_access_data(body, writer);
    bool may_stride = room != AMPLE && data->whole.rank == 1;
    if (can_reduce_within(data, room)) {
        return may_stride ? "If they only accumulate there, declare a reduction; if the index "
                            "strides, as down a column, give the data its rows"
                          : "If they only accumulate there, declare a reduction";
    }
    return may_stride ? "If the index strides, as down a column, give the data its rows"
                      : "Let each work-item write only its own rows or only its own columns, and "
                        "leave other writes to another launch";
}

static char *explain_shared_write(const cwi_body *body, const cwi_task *task,
                                  const cwi_access *writer, size_t room)
{
    const char *or_reduce =
        can_reduce_within(cwi_access_data(body, writer), room) ? ", or declare a reduction" : "";
    const char *name = cwi_access_data(body, writer)->name;
    const char *unread = task->kernel->code ? cwi_why_unread(task->kernel->code) : NULL;
    if (writer->is_derived && writer->is_vague) {
        return cwi_format("it could not be worked out which elements of \"%s\" are written at %s: "
                          "the index depends on data, is not linear, or may overflow. Say what a "
                          "work-item writes%s",
                          name, cwi_access_line(body, writer).text, or_reduce);
    }
    if (writer->is_derived) {
        return cwi_format(
            "its parts would write the same or interleaved elements of \"%s\", at %s. %s", name,
            cwi_access_line(body, writer).text, way_to_separate(body, writer, room));
    }
    if (unread && cwi_access_slot(body, writer)->is_bare) {
        return cwi_format("nothing is declared for \"%s\", and the source does not tell (%s). Say "
                          "what a work-item writes%s",
                          name, unread, or_reduce);
    }
    return cwi_format(
        "its parts would write the same elements of \"%s\": every written region must "
        "follow one and the same axis of the launch. Say what a work-item writes%s",
        name, or_reduce);
}

static char *explain_launch(const cwi_task *task, const cwi_hindrance *why)
{
    switch (why->kind) {
    case CWI_SUMS_FLOATS:
        return cwi_format("it sums floats, whose rounding would follow the cuts; give it "
                          "`split: N` to fix the number of parts");
    case CWI_KERNEL_IS_WHOLE:
        return cwi_strdup(task->kernel->facts->unsplittable);
    default:
        return cwi_format(
            "its parts would overlap in what they overwrite, which would then have to "
            "be fetched; give it `split: N` to have that done");
    }
}

char *cwi_hindrance_text(const cwi_body *body, const cwi_task *task, const cwi_hindrance *why)
{
    return cwi_hindrance_text_within(body, task, why, AMPLE);
}

char *cwi_hindrance_text_within(const cwi_body *body, const cwi_task *task,
                                const cwi_hindrance *why, size_t room)
{
    if (!why->writer) {
        return explain_launch(task, why);
    }
    const char *name = cwi_access_data(body, why->writer)->name;
    switch (why->kind) {
    case CWI_DOES_NOT_FOLLOW:
        return explain_shared_write(body, task, why->writer, room);
    case CWI_CROSSES_PARTS:
        return cwi_format("one part would %s%s elements of \"%s\" that another writes%s; write to "
                          "other data%s",
                          why->other->mode == CW_READ ? "read" : "write",
                          place_of(body, why->other).text, name,
                          why->writer->is_derived ? place_of(body, why->writer).text : "",
                          room == AMPLE ? ", or do not split" : "");
    case CWI_REDUCES_SHARED:
        return cwi_format("it reduces into \"%s\", which is also argument %u", name,
                          why->other->position + 1U);
    case CWI_REDUCES_RETYPED:
        return cwi_format("it reduces into the bytes of \"%s\" as another type; give the data the "
                          "type of the parameter",
                          name);
    default:
        return explain_launch(task, why);
    }
}
