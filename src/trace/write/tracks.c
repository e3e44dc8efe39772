/* Lays a trace's events out on tracks, and names each track where it is first used. */
#include "trace/write/tracks.h"

#include "trace/format.h"
#include "trace/record.h"

typedef struct cwi_laid_track {
    uint32_t pid;
    cwi_track_role role;
    uint64_t key;
    uint64_t number; /* what the name shows for the key */
    uint64_t end;    /* of its last event */
} track;

/* A thread with its process's number would be shown as the main one. */
enum { FIRST_TID = 100 };

void cwi_open_metadata(cwi_text *text, const char *name, uint64_t pid, uint64_t tid)
{
    cwi_text_add_string(text, ",\n{\"ph\":\"M\",\"name\":", name);
    cwi_text_add_integer(text, ",\"pid\":", pid);
    cwi_text_add_integer(text, ",\"tid\":", tid);
    cwi_text_add(text, ",\"args\":{");
}

static void describe_track(cwi_text *text, const track *added, uint32_t tid, size_t lane)
{
    static const char *const names[] = {"compute", "upload",      "download", "copy",  "worker",
                                        "thread",  "allocations", "barriers", "builds"};
    cwi_track_role role = added->role;
    cwi_open_metadata(text, "thread_name", added->pid, tid);
    cwi_text_add(text, "\"name\":\"");
    cwi_text_add(text, names[role]);
    if (role == CWI_ROLE_COMPUTE || role == CWI_ROLE_WORKER || role == CWI_ROLE_THREAD) {
        cwi_text_add_integer(text, " ", added->number);
    }
    if (lane > 0) {
        cwi_text_add_integer(text, " #", lane + 1);
    }
    cwi_text_add(text, "\"}}");

    uint64_t order = ((uint64_t)role * 1000 + CWI_MIN(added->number, 999)) * 1000 + lane;
    cwi_open_metadata(text, "thread_sort_index", added->pid, tid);
    cwi_text_add_integer(text, "\"sort_index\":", order);
    cwi_text_add(text, "}}");
}

/* The tid of the first track like `wanted` that is free at `start`. It is taken up to wanted.end.
 */
static uint32_t take_track(cwi_layout *layout, track wanted, uint64_t start)
{
    size_t lane = 0;
    wanted.number = wanted.key;
    for (size_t i = 0; i < layout->tracks.count; i++) {
        track *existing = &layout->tracks.items[i];
        if (existing->pid != wanted.pid || existing->role != wanted.role ||
            existing->key != wanted.key) {
            continue;
        }
        if (existing->end <= start || wanted.role == CWI_ROLE_BARRIER) {
            existing->end = CWI_MAX(existing->end, wanted.end);
            return FIRST_TID + (uint32_t)i;
        }
        wanted.number = existing->number;
        lane++;
    }

    if (wanted.role == CWI_ROLE_THREAD && lane == 0) {
        wanted.number = layout->thread_count++;
    }
    uint32_t tid = FIRST_TID + (uint32_t)layout->tracks.count;
    layout->text->failed |= !CWI_PUSH(layout->tracks, wanted);
    describe_track(layout->text, &wanted, tid, lane);
    return tid;
}

cwi_position cwi_layout_place(cwi_layout *layout, int device, cwi_track_role role, uint64_t key,
                              uint64_t start, uint64_t end)
{
    uint32_t pid = (uint32_t)(device - CWI_TRACE_HOST) + CWI_FIRST_PID;
    end = CWI_MAX(start, end);
    uint32_t tid = take_track(layout, (track){pid, role, key, .end = end}, start);
    return (cwi_position){pid, tid, start, end};
}

cwi_position cwi_layout_on_thread(cwi_layout *layout, uint64_t thread, uint64_t time)
{
    track wanted = {.pid = CWI_FIRST_PID, .role = CWI_ROLE_THREAD, .key = thread};
    return (cwi_position){CWI_FIRST_PID, take_track(layout, wanted, UINT64_MAX), time, time};
}
