/* Opens, reserves, reads and writes the files that hold arrays. */
#include "disk/file.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct cwi_file {
    char *name; /* for messages */
    int descriptor;
    size_t first; /* the bytes of the file that are the array */
    size_t past;
    char *pages; /* mapped from the page that holds `first` */
    size_t lead; /* the bytes of that page before it */
};

static cw_status fail_to(const cwi_file *file, const char *verb, int cause, cwi_error *error)
{
    return cwi_fail(error, CW_ERROR_FILE, "cannot %s %s: %s", verb, file->name, strerror(cause));
}

static size_t mapped_bytes(const cwi_file *file)
{
    return CWI_MAX(file->lead + file->past - file->first, 1);
}

/* A write beyond the process's limit would raise SIGXFSZ. */
static bool is_beyond_limit(const cwi_file *file)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->past > limit.rlim_cur;
}

/* Asking first keeps a request that must fail from filling the disk for a moment. */
static bool lacks_space(const cwi_file *file, const struct stat *status)
{
    struct statvfs disk;
    size_t bytes = file->past - file->first;
    size_t missing = bytes - CWI_MIN(bytes, (size_t)status->st_blocks * 512);
    return fstatvfs(file->descriptor, &disk) == 0 && disk.f_blocks && disk.f_frsize &&
           missing / disk.f_frsize > disk.f_bavail;
}

/* A failure leaves the file as long as it was. */
static cw_status reserve(const cwi_file *file, const struct stat *status, cwi_error *error)
{
    size_t bytes = file->past - file->first;
    int cause = is_beyond_limit(file) ? EFBIG : lacks_space(file, status) ? ENOSPC : 0;
    if (!cause && bytes) {
        do {
            cause = posix_fallocate(file->descriptor, (off_t)file->first, (off_t)bytes);
        } while (cause == EINTR);
        if (cause && ftruncate(file->descriptor, status->st_size) != 0) {
            return fail_to(file, "write", cause, error);
        }
    }
    return cause ? cwi_fail(error, CW_ERROR_FILE, "cannot reserve %s for %s: %s",
                            cwi_bytes_phrase(bytes).text, file->name, strerror(cause))
                 : CW_OK;
}

static cw_status set_up(cwi_file *file, bool read_only, cwi_error *error)
{
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        return fail_to(file, "open", errno, error);
    }
    if (!S_ISREG(status.st_mode)) {
        return cwi_fail(error, CW_ERROR_FILE, "%s is not a regular file", file->name);
    }
    if ((read_only ? cwi_file_check(file, error) : reserve(file, &status, error)) != CW_OK) {
        return error->status;
    }
    file->lead = file->first % (size_t)sysconf(_SC_PAGESIZE);
    void *pages = mmap(NULL, mapped_bytes(file), read_only ? PROT_READ : PROT_READ | PROT_WRITE,
                       MAP_SHARED, file->descriptor, (off_t)(file->first - file->lead));
    if (pages == MAP_FAILED) {
        return fail_to(file, "map", errno, error);
    }
    file->pages = pages;
    (void)posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    return CW_OK;
}

/* Takes the name over. */
static cwi_file *create(char *name, size_t offset, size_t bytes, cwi_error *error)
{
    cwi_file *file = name ? cwi_alloc(1, sizeof *file) : NULL;
    if (!file) {
        free(name);
        cwi_fail_memory(error);
        return NULL;
    }
    *file = (cwi_file){.name = name, .descriptor = -1, .first = offset, .past = offset + bytes};
    return file;
}

cwi_file *cwi_file_open(const char *path, size_t offset, size_t bytes, bool read_only,
                        cwi_error *error)
{
    cwi_file *file = create(cwi_format("%s", path), offset, bytes, error);
    if (!file) {
        return NULL;
    }
    /* A pipe would otherwise block, before it can be refused. */
    int flags = O_CLOEXEC | O_NONBLOCK | (read_only ? O_RDONLY : O_RDWR);
    file->descriptor = open(path, flags);
    bool is_new = file->descriptor < 0 && errno == ENOENT && !read_only;
    if (is_new) {
        file->descriptor = open(path, flags | O_CREAT | O_EXCL, 0666);
    }
    if (set_up(file, read_only, error) == CW_OK) {
        return file;
    }
    if (is_new && file->descriptor >= 0) {
        unlink(path);
    }
    cwi_file_close(file);
    return NULL;
}

cwi_file *cwi_file_open_spill(const char *folder, size_t bytes, cwi_error *error)
{
    char *path = cwi_format("%s/.clweave-spill-XXXXXX", folder);
    cwi_file *file =
        create(path ? cwi_format("a spill file in %s", folder) : NULL, 0, bytes, error);
    if (file) {
        file->descriptor = mkostemp(path, O_CLOEXEC);
    }
    if (file && file->descriptor >= 0) {
        unlink(path);
    }
    if (file && set_up(file, false, error) != CW_OK) {
        cwi_file_close(file);
        file = NULL;
    }
    free(path);
    return file;
}

void cwi_file_close(cwi_file *file)
{
    if (!file) {
        return;
    }
    if (file->pages) {
        munmap(file->pages, mapped_bytes(file));
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    free(file->name);
    free(file);
}

cw_status cwi_file_check(const cwi_file *file, cwi_error *error)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) {
        return fail_to(file, "read", errno, error);
    }
    if (file->past > file->first && (size_t)status.st_size < file->past) {
        return cwi_fail(error, CW_ERROR_FILE,
                        "%s is cut short: it has %zu bytes, but its array ends at %zu", file->name,
                        (size_t)status.st_size, file->past);
    }
    return CW_OK;
}

static cw_status move_row(const cwi_file *file, size_t offset, char *memory, size_t bytes,
                          bool writes, cwi_error *error)
{
    for (size_t done = 0; done < bytes;) {
        off_t at = (off_t)(file->first + offset + done);
        ssize_t step = writes ? pwrite(file->descriptor, memory + done, bytes - done, at)
                              : pread(file->descriptor, memory + done, bytes - done, at);
        if (step == 0) {
            cwi_file_check(file, error);
            return cwi_fail(error, CW_ERROR_FILE, "%s was cut short while in use", file->name);
        }
        if (step < 0 && errno != EINTR) {
            return fail_to(file, writes ? "write" : "read", errno, error);
        }
        done += (size_t)CWI_MAX(step, 0);
    }
    return CW_OK;
}

/* Rows, then planes, that follow each other without a gap on both sides go in one call. */
static cw_status move(const cwi_file *file, cwi_file_box box, bool writes, cwi_error *error)
{
    size_t *extent = box.extent;
    for (size_t axis = 1; axis < 3; axis++) {
        bool packed = box.pitch[axis - 1] == extent[0] && box.memory_pitch[axis - 1] == extent[0];
        if (extent[axis] > 1 && !packed) {
            break;
        }
        extent[0] *= extent[axis];
        extent[axis] = 1;
    }
    cw_status status = CW_OK;
    for (size_t z = 0; z < extent[2] && status == CW_OK; z++) {
        for (size_t y = 0; y < extent[1] && status == CW_OK; y++) {
            status = move_row(file, box.offset + y * box.pitch[0] + z * box.pitch[1],
                              box.memory + y * box.memory_pitch[0] + z * box.memory_pitch[1],
                              extent[0], writes, error);
        }
    }
    return status;
}

cw_status cwi_file_read(const cwi_file *file, cwi_file_box box, cwi_error *error)
{
    return move(file, box, false, error);
}

/* Writing to a file that has shrunk would extend it again, with zeros for what it has lost. */
cw_status cwi_file_write(const cwi_file *file, cwi_file_box box, cwi_error *error)
{
    if (is_beyond_limit(file)) {
        return fail_to(file, "write", EFBIG, error);
    }
    return cwi_file_check(file, error) == CW_OK ? move(file, box, true, error) : error->status;
}

void *cwi_file_mapping(const cwi_file *file)
{
    return file->pages + file->lead;
}

void cwi_file_drop_pages(const cwi_file *file)
{
    (void)madvise(file->pages, mapped_bytes(file), MADV_DONTNEED);
}
