/* Stores texts in files of the folder `listings`, each behind its key and checksum. */
#include "reader/clang/cache.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise it when the same key comes to stand for another text. */
enum { VERSION = 2 };

enum { KEY_DIGITS = 16 };

typedef struct header {
    cwi_cache_key key;
    uint64_t checksum;
} header;

typedef struct place {
    char path[PATH_MAX];
} place;

typedef struct entry {
    char name[32];
    struct timespec used;
    size_t bytes;
} entry;

static uint64_t checksum_of(uint64_t hash, const char *text, size_t length)
{
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = cwi_hash_word(hash, word);
    }
    return cwi_hash_word(cwi_hash(hash, text + at, length - at), length);
}

cwi_cache_key cwi_cache_key_of(const char *kind, uint64_t number)
{
    cwi_cache_key key = {cwi_hash_word(CWI_HASH_START + VERSION, number), number};
    cwi_cache_key_add(&key, kind);
    return key;
}

void cwi_cache_key_add(cwi_cache_key *key, const char *text)
{
    key->name = cwi_hash_text(key->name, text);
    key->proof = checksum_of(key->proof, text, strlen(text));
}

static bool locate(place *file, const char *folder, cwi_cache_key key, const char *ending)
{
    return folder && snprintf(file->path, sizeof file->path, "%s/listings/%016" PRIx64 "%s", folder,
                              key.name, ending) < (int)sizeof file->path;
}

static char *read_entry(int descriptor, cwi_cache_key key)
{
    struct stat status;
    header head;
    if (fstat(descriptor, &status) != 0 || status.st_size < (off_t)sizeof head ||
        status.st_size > CWI_CACHE_MOST_BYTES ||
        read(descriptor, &head, sizeof head) != sizeof head ||
        memcmp(&head.key, &key, sizeof key) != 0) {
        return NULL;
    }
    size_t length = (size_t)status.st_size - sizeof head;
    char *text = cwi_realloc(NULL, length + 1, 1);
    if (!text || read(descriptor, text, length) != (ssize_t)length ||
        checksum_of(key.proof, text, length) != head.checksum) {
        free(text);
        return NULL;
    }
    text[length] = '\0';
    (void)futimens(descriptor, NULL);
    return text;
}

char *cwi_cache_recall(const char *folder, cwi_cache_key key)
{
    place file;
    int descriptor =
        locate(&file, folder, key, "") ? open(file.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        return NULL;
    }
    char *text = read_entry(descriptor, key);
    (void)close(descriptor);
    return text;
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0777);
        *slash = '/';
    }
}

/* A write beyond the process's limit would raise SIGXFSZ. */
static bool may_write(size_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

void cwi_cache_store(const char *folder, cwi_cache_key key, const char *text)
{
    place file;
    place draft;
    size_t length = strlen(text);
    if (!locate(&file, folder, key, "") || !locate(&draft, folder, key, ".XXXXXX") ||
        !may_write(sizeof(header) + length)) {
        return;
    }
    make_parents(file.path);
    int descriptor = mkostemp(draft.path, O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }
    const header head = {key, checksum_of(key.proof, text, length)};
    bool written = write(descriptor, &head, sizeof head) == sizeof head &&
                   write(descriptor, text, length) == (ssize_t)length;
    if (close(descriptor) != 0 || !written || rename(draft.path, file.path) != 0) {
        (void)unlink(draft.path);
    }
}

static int latest_first(const void *left, const void *right)
{
    struct timespec a = ((const entry *)left)->used;
    struct timespec b = ((const entry *)right)->used;
    if (a.tv_sec != b.tv_sec) {
        return a.tv_sec < b.tv_sec ? 1 : -1;
    }
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* The draft of a process that was killed counts as an entry, and ages like one. */
static bool describe(DIR *folder, const char *name, entry *found)
{
    struct stat status;
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS || strlen(name) >= sizeof found->name ||
        fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return false;
    }
    *found = (entry){.used = status.st_mtim, .bytes = (size_t)status.st_size};
    memcpy(found->name, name, strlen(name) + 1);
    return true;
}

void cwi_cache_trim(const char *folder)
{
    place listings;
    (void)snprintf(listings.path, sizeof listings.path, "%s/listings", folder ? folder : "");
    DIR *opened = folder ? opendir(listings.path) : NULL;
    if (!opened) {
        return;
    }
    CWI_ARRAY(entry) entries = {0};
    for (const struct dirent *next; (next = readdir(opened)) && CWI_RESERVE(entries, 1);) {
        entries.count += describe(opened, next->d_name, &entries.items[entries.count]);
    }
    if (entries.count > 0) {
        qsort(entries.items, entries.count, sizeof *entries.items, latest_first);
    }
    size_t bytes = 0;
    for (size_t i = 0; i < entries.count; i++) {
        bytes += entries.items[i].bytes;
        if (i >= CWI_CACHE_MOST_ENTRIES || bytes > CWI_CACHE_MOST_BYTES) {
            (void)unlinkat(dirfd(opened), entries.items[i].name, 0);
        }
    }
    free(entries.items);
    (void)closedir(opened);
}
