/* Writes the files of an item's save tasks on threads of their own, while its devices go on. */
#include "run/frames.h"

#include "run/contents.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* Of frames larger than this, only one is in memory at a time. */
enum { WRITERS = 4, LARGE_FRAME_BYTES = 256 << 20 };

typedef struct writer {
    cw_runtime *runtime;
    bool is_started;
    uv_thread_t thread;
    uv_sem_t has_frame;
    uv_sem_t is_done;
    void *elements;
    size_t capacity;

    /* The frame, which the thread owns between the two semaphores */
    char *path; /* NULL if there is none */
    output_file file;
    shape layout;
    const node *source;
    uint64_t stamp;
    problem trouble;
} writer;

struct frames {
    writer writers[WRITERS];
    size_t next;
    file_log *log;
};

frames *frames_create(cw_runtime *runtime, file_log *log)
{
    frames *all = allocate(1, sizeof *all);
    all->log = log;
    for (size_t i = 0; i < WRITERS; i++) {
        all->writers[i].runtime = runtime;
    }
    return all;
}

static void write_frames(void *argument)
{
    writer *own = argument;
    for (uv_sem_wait(&own->has_frame); own->path; uv_sem_wait(&own->has_frame)) {
        double start = cw_runtime_seconds(own->runtime);
        array_file_write(&own->file, (format_output){own->layout, .elements = own->elements},
                         &own->stamp, &own->trouble);
        contents_trace(own->runtime, "save", own->path, start);
        uv_sem_post(&own->is_done);
    }
}

static bool collect(frames *all, writer *each, problem *trouble)
{
    if (!each->path) {
        return true;
    }
    uv_sem_wait(&each->is_done);
    bool is_saved = each->trouble.outcome == OUTCOME_DONE;
    if (is_saved) {
        file_log_add(all->log, each->path, each->stamp, true);
    } else if (trouble->outcome == OUTCOME_DONE) {
        problem_record(trouble, each->trouble.outcome, "%s", each->trouble.text);
        locate(trouble, each->source);
    }
    problem_clear(&each->trouble);
    free(each->path);
    each->path = NULL;
    return is_saved;
}

bool frames_wait(frames *writers, const char *path, problem *trouble)
{
    bool valid = true;
    for (size_t i = 0; i < WRITERS; i++) {
        writer *each = &writers->writers[(writers->next + i) % WRITERS];
        if (each->path && (!path || strcmp(each->path, path) == 0)) {
            valid &= collect(writers, each, trouble);
        }
    }
    return valid;
}

static bool prepare(writer *each, size_t bytes, problem *trouble)
{
    if (bytes > each->capacity) {
        free(each->elements);
        each->elements = malloc(bytes);
        each->capacity = each->elements ? bytes : 0;
    }
    each->is_started =
        each->is_started ||
        (uv_sem_init(&each->has_frame, 0) == 0 && uv_sem_init(&each->is_done, 0) == 0 &&
         uv_thread_create(&each->thread, write_frames, each) == 0);
    return (bytes <= each->capacity && each->is_started) ||
           fail(trouble, OUTCOME_FAILED, "the host has no memory or thread to save %s",
                bytes_phrase(bytes).text);
}

bool frames_save(frames *writers, const output_file *file, const shape *layout, cw_data *data,
                 const node *source, problem *trouble)
{
    size_t bytes = shape_bytes(layout);
    writer *each = &writers->writers[bytes > LARGE_FRAME_BYTES ? 0 : writers->next++ % WRITERS];
    if (!frames_wait(writers, file->path, trouble) || !collect(writers, each, trouble) ||
        !prepare(each, bytes, trouble)) {
        return false;
    }
    cw_status status = bytes ? cw_data_read(data, cw_box_all(), each->elements) : CW_OK;
    if (status != CW_OK) {
        return fail_with_status(trouble, status, cw_data_error(data));
    }
    each->file = *file;
    each->file.path = each->path = allocated(strdup(file->path));
    each->layout = *layout;
    each->source = source;
    uv_sem_post(&each->has_frame);
    return true;
}

void frames_destroy(frames *writers)
{
    for (writer *each = writers->writers; each < writers->writers + WRITERS; each++) {
        if (each->is_started) {
            uv_sem_post(&each->has_frame);
            uv_thread_join(&each->thread);
            uv_sem_destroy(&each->has_frame);
            uv_sem_destroy(&each->is_done);
        }
        free(each->elements);
    }
    free(writers);
}
