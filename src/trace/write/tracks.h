/* Lays a trace's events out on tracks, and names each track where it is first used. */
#ifndef CWI_TRACE_WRITE_TRACKS_H
#define CWI_TRACE_WRITE_TRACKS_H

#include "trace/text.h"

/* What a track is for, in the order in which viewers show them. */
typedef enum cwi_track_role {
    CWI_ROLE_COMPUTE,
    CWI_ROLE_UPLOAD,
    CWI_ROLE_DOWNLOAD,
    CWI_ROLE_COPY,
    CWI_ROLE_WORKER,
    CWI_ROLE_THREAD,
    CWI_ROLE_MEMORY,
    CWI_ROLE_BARRIER,
    CWI_ROLE_BUILD
} cwi_track_role;

/* Where and when an event is drawn, in nanoseconds. */
typedef struct cwi_position {
    uint32_t pid;
    uint32_t tid;
    uint64_t start;
    uint64_t end;
} cwi_position;

/* Set `text`, and leave the rest zero. Free tracks.items. */
typedef struct cwi_layout {
    cwi_text *text;
    CWI_ARRAY(struct cwi_laid_track) tracks;
    uint64_t thread_count;
} cwi_layout;

/* Takes the first track of this role and key (a queue, worker or thread) that is free at the start,
 * or adds one: viewers would show overlapping events of one track as nested, or drop them. */
cwi_position cwi_layout_place(cwi_layout *layout, int device, cwi_track_role role, uint64_t key,
                              uint64_t start, uint64_t end);

/* A moment on the first track of a thread, free or not: an item encloses the thread's spans. */
cwi_position cwi_layout_on_thread(cwi_layout *layout, uint64_t thread, uint64_t time);

/* Leaves a metadata event open for its arguments. */
void cwi_open_metadata(cwi_text *text, const char *name, uint64_t pid, uint64_t tid);

#endif
