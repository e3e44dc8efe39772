/* Temporary folders and files. */
#include "support/scratch.h"

#include "support/test.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

scratch scratch_in(const scratch *folder, const char *name)
{
    scratch entry;
    int length = snprintf(entry.path, sizeof entry.path, "%s/%s", folder->path, name);
    assert_true(length < (int)sizeof entry.path);
    return entry;
}

scratch scratch_make(void)
{
    scratch parent;
    size_t room = sizeof parent.path;
    assert_int_equal(uv_os_tmpdir(parent.path, &room), 0);
    scratch folder = scratch_in(&parent, "clweave test XXXXXX");
    assert_non_null(mkdtemp(folder.path));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void scratch_remove(const scratch *folder)
{
    assert_int_equal(nftw(folder->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

scratch scratch_only_file(const scratch *folder)
{
    glob_t found;
    assert_int_equal(glob(scratch_in(folder, "*").path, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    scratch file = scratch_in(folder, strrchr(found.gl_pathv[0], '/') + 1);
    globfree(&found);
    return file;
}

size_t scratch_read(const scratch *file, char *text, size_t room)
{
    FILE *stream = fopen(file->path, "rb");
    assert_non_null(stream);
    size_t bytes = fread(text, 1, room - 1, stream);
    text[bytes] = 0;
    assert_int_equal(fclose(stream), 0);
    return bytes;
}

void scratch_write(const scratch *file, const char *text, size_t bytes)
{
    FILE *stream = fopen(file->path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(text, 1, bytes, stream), bytes);
    assert_int_equal(fclose(stream), 0);
}
