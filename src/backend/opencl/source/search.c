/* Finds included files where a compiler would. */
#include "backend/opencl/source/internal.h"
#include "base/hash.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct search {
    cwi_cl_token name;
    uint64_t passed; /* the search starts after the folder that has this file, unless it is 0 */
    char *path;
    cwi_error *error;
} search;

size_t cwi_cl_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

uint64_t cwi_cl_identity_of(const char *path, size_t length)
{
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%.*s", (int)length, path);
    struct stat status;
    if (stat(length ? name : ".", &status) != 0) {
        return 0;
    }
    return cwi_hash(cwi_hash(CWI_HASH_START, &status.st_dev, sizeof status.st_dev), &status.st_ino,
                    sizeof status.st_ino);
}

size_t cwi_cl_header_name_length(const char *at)
{
    if (*at != '"' && *at != '<') {
        return 0;
    }
    size_t length = 1 + strcspn(at + 1, *at == '<' ? ">\n" : "\"\n");
    return at[length] == '\n' || at[length] == '\0' ? 0 : length + 1;
}

static void try_folder(search *own, const char *folder, size_t length)
{
    if (own->path) {
        return;
    }
    length = own->name.at[0] == '/' ? 0 : length;
    const char *slash = length > 0 && folder[length - 1] != '/' ? "/" : "";
    char *path =
        cwi_format("%.*s%s%.*s", (int)length, folder, slash, (int)own->name.length, own->name.at);
    struct stat status;
    if (!path) {
        cwi_fail_memory(own->error);
    } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        if (!own->passed) {
            own->path = path;
            return;
        }
        own->passed = cwi_cl_identity_of(path, strlen(path)) == own->passed ? 0 : own->passed;
    }
    free(path);
}

static void try_beside(search *own, const char *file)
{
    if (file) {
        try_folder(own, file, cwi_cl_folder_length(file));
    }
}

static void try_folders(search *own, const cwi_source *source, const char *includer, bool quoted)
{
    try_beside(own, quoted ? includer : NULL);
    try_beside(own, quoted ? source->file : NULL);
    const char *options = source->options ? source->options : "";
    for (cwi_cl_token folder; cwi_cl_next_option(&options, "-I", &folder);) {
        try_folder(own, folder.at, folder.length);
    }
    try_beside(own, quoted ? NULL : source->file);
    try_folder(own, "", 0);
}

char *cwi_cl_find_file(const cwi_cl_files *files, const cwi_cl_file *includer, const char *name,
                       bool continues_search)
{
    search own = {.name = {CWI_TOKEN_WORD, name + 1, cwi_cl_header_name_length(name) - 2},
                  .passed = continues_search ? includer->identity : 0,
                  .error = files->error};
    const char *beside = includer->index > 0 ? includer->path : NULL;
    try_folders(&own, files->source, beside, *name == '"' && !continues_search);
    if (own.passed) {
        own.passed = 0;
        try_folders(&own, files->source, NULL, false);
    }
    /* #include_next never means the file that it stands in. */
    if (continues_search && own.path &&
        cwi_cl_identity_of(own.path, strlen(own.path)) == includer->identity) {
        free(own.path);
        return NULL;
    }
    return own.path;
}

/* PoCL and rusticl cannot take a folder with a space in its name, and the current folder may change
 * before a variant is built. So a folder is named by a descriptor, which the source keeps open. */
static void add_folder(cwi_text *options, cwi_cl_source *prepared, const char *file)
{
    char *folder = cwi_format("%.*s.", (int)cwi_cl_folder_length(file), file);
    options->failed |= !folder || !CWI_RESERVE(prepared->folders, 1);
    int descriptor = options->failed ? -1 : open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        prepared->folders.items[prepared->folders.count++] = descriptor;
        cwi_text_print(options, " -I /proc/self/fd/%d", descriptor);
    }
    free(folder);
}

static bool is_first_in_folder(const cwi_cl_file *file)
{
    const cwi_cl_file *earlier = file->next;
    while (earlier && earlier->folder_identity != file->folder_identity) {
        earlier = earlier->next;
    }
    return !earlier;
}

/* Without -w, clang counts its warnings on the process's standard error. */
void cwi_cl_set_options(const cwi_cl_files *files, cwi_cl_source *prepared)
{
    const char *options = files->source->options ? files->source->options : "";
    cwi_text text = {0};
    cwi_text_print(&text, "-cl-kernel-arg-info %s%s", strstr(options, "-Werror") ? "" : "-w ",
                   options);
    bool tests = false;
    for (const cwi_cl_file *file = files->newest; file; file = file->next) {
        tests |= file->tests_by_macro;
    }
    /* The macro that makes such a test may be used in any file. */
    for (const cwi_cl_file *file = files->newest; tests && file; file = file->next) {
        if (is_first_in_folder(file)) {
            add_folder(&text, prepared, file->path);
        }
    }
    prepared->options = cwi_text_finish(&text);
}
