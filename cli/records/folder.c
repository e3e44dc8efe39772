/* The folder in which all processes of a batch keep what they add to its results. */
#include "records/folder.h"

#include "support/output.h"
#include "support/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

path_list result_folder_list(const result_folder *folder, const char *ending)
{
    struct dirent **entries = NULL;
    int count = scandir(folder->path, &entries, NULL, alphasort);
    path_list list = {0};
    list.paths =
        arena_keep(&list.memory, allocate(count > 0 ? (size_t)count : 0, sizeof *list.paths));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!*ending || strcmp(path_extension(name), ending) == 0) {
            list.paths[list.count++] =
                arena_keep(&list.memory, text_format("%s/%s", folder->path, name));
        }
        free(entries[i]);
    }
    free(entries);
    return list;
}

static bool open_lock(const result_folder *folder, const char *name, int *descriptor,
                      problem *trouble)
{
    char *path = text_format("%s/%s", folder->path, name);
    if (path_make_folders(path, trouble)) {
        *descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    }
    bool is_open = *descriptor >= 0 ||
                   fail(trouble, OUTCOME_FAILED, "cannot write %s: %s", path, strerror(errno));
    free(path);
    return is_open;
}

/* By what is in the folder, as the clocks of two hosts may disagree. */
static uint64_t next_generation(const result_folder *folder)
{
    path_list all = result_folder_list(folder, "");
    uint64_t latest = 0;
    for (size_t i = 0; i < all.count; i++) {
        latest = larger(latest, strtoull(path_name(all.paths[i]), NULL, 10));
    }
    arena_clear(&all.memory);
    return latest + 1;
}

/* The results of a pipe or device are kept in the current folder. */
bool result_folder_open(result_folder *folder, const char *result, problem *trouble)
{
    *folder = (result_folder){
        .path = path_of_records(path_is_special(result) ? path_name(result) : result, ".results"),
        .users = -1,
        .turn = -1,
    };
    if (!open_lock(folder, "users", &folder->users, trouble) ||
        !open_lock(folder, "turn", &folder->turn, trouble)) {
        return false;
    }
    flock(folder->users, LOCK_SH);
    uint64_t random = 0;
    if (getentropy(&random, sizeof random) != 0) {
        return fail(trouble, OUTCOME_FAILED, "cannot name a file in %s: %s", folder->path,
                    strerror(errno));
    }
    folder->own_prefix =
        text_format("%s/%010" PRIu64 "-%016" PRIx64, folder->path, next_generation(folder), random);
    return true;
}

/* A process that has its turn must be able to see that this one has left. */
void result_folder_close(result_folder *folder)
{
    if (folder->users >= 0) {
        close(folder->users);
    }
    if (folder->turn >= 0) {
        close(folder->turn);
    }
    free(folder->path);
    free(folder->own_prefix);
}

/* Where the file system has no locks, a process is never alone, and so removes nothing. */
bool result_folder_take_turn(const result_folder *folder)
{
    flock(folder->turn, LOCK_EX);
    if (flock(folder->users, LOCK_EX | LOCK_NB) != 0) {
        return false;
    }
    path_list drafts = result_folder_list(folder, OUTPUT_DRAFT_ENDING);
    for (size_t i = 0; i < drafts.count; i++) {
        unlink(drafts.paths[i]);
    }
    arena_clear(&drafts.memory);
    return true;
}
