/* Puts the files that a source includes in their place.
 *
 * The compiler could find them itself, but then a variant built later could see other contents than
 * the program did, and neither the fingerprint nor the scan would cover them. */
#include "backend/opencl/compiler/source.h"
#include "base/hash.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_SOURCE = 64 << 20, DEEPEST_INCLUDE = 200 };

static const char blanks[] = " \t\r";

typedef struct expansion {
    const cwi_source *source;
    cwi_text text;
    uint64_t fingerprint;
    bool incomplete; /* an #include was left to the compiler */
    cwi_error *error;
} expansion;

typedef struct file {
    const struct file *includer;
    unsigned depth;
    const char *path;
    const char *text;
    uint64_t identity;
    bool once;     /* it says #pragma once */
    size_t copied; /* how much of the text has been passed on */
    size_t line;   /* the line that `copied` is on */
    bool expanded; /* a file has been put in it */
} file;

static void expand(expansion *own, file *current);

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* The path of `name` in a folder, if it is a file. */
static char *try_folder(expansion *own, const char *folder, size_t length, const char *name)
{
    length = name[0] == '/' ? 0 : length;
    const char *slash = length > 0 && folder[length - 1] != '/' ? "/" : "";
    char *path = cwi_format("%.*s%s%s", (int)length, folder, slash, name);
    struct stat status;
    if (!path) {
        cwi_fail_memory(own->error);
    } else if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        free(path);
        path = NULL;
    }
    return path;
}

static char *try_options(expansion *own, const char *name)
{
    const char *options = own->source->options ? own->source->options : "";
    for (const char *at = options; (at = strstr(at, "-I"));) {
        bool is_option = at == options || strchr(blanks, at[-1]);
        at += 2 + strspn(at + 2, blanks);
        bool quoted = *at == '"';
        size_t length = strcspn(at + quoted, quoted ? "\"" : blanks);
        char *path = is_option ? try_folder(own, at + quoted, length, name) : NULL;
        if (path) {
            return path;
        }
    }
    return NULL;
}

/* Beside the includer, beside the program's file, in the -I folders, then in the current one. */
static char *find(expansion *own, const file *includer, const char *name)
{
    const char *program = own->source->file;
    char *path = NULL;
    if (program || includer->includer) {
        path = try_folder(own, includer->path, folder_length(includer->path), name);
    }
    if (!path && program) {
        path = try_folder(own, program, folder_length(program), name);
    }
    path = path ? path : try_options(own, name);
    return path ? path : try_folder(own, "", 0, name);
}

static uint64_t identity_of(const char *path)
{
    struct stat status = {0};
    (void)stat(path, &status);
    return cwi_hash(cwi_hash(CWI_HASH_START, &status.st_dev, sizeof status.st_dev), &status.st_ino,
                    sizeof status.st_ino);
}

static char *read_text(expansion *own, const char *path)
{
    FILE *stream = fopen(path, "rbe");
    cwi_text text = {0};
    char block[4096];
    size_t count = 0;
    while (stream && text.bytes.count <= LARGEST_SOURCE && !text.failed &&
           (count = fread(block, 1, sizeof block, stream)) > 0) {
        cwi_text_add_bytes(&text, block, count);
    }
    if (!stream || ferror(stream)) {
        cwi_fail(own->error, CW_ERROR_FILE, "the included file '%s' cannot be read: %s", path,
                 strerror(errno));
    }
    if (stream) {
        (void)fclose(stream);
    }
    size_t length = text.bytes.count;
    char *contents = cwi_text_finish(&text);
    if (!contents) {
        cwi_fail_memory(own->error);
    } else if (strlen(contents) != length) {
        cwi_fail(own->error, CW_ERROR_FILE,
                 "the included file '%s' is not UTF-8 text; if it is UTF-16, save it as UTF-8",
                 path);
    }
    return contents;
}

static void mark_line(expansion *own, const file *current)
{
    cwi_text_print(&own->text, "#line %zu \"", current->line);
    for (const char *at = current->path; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '?') {
            cwi_text_add_bytes(&own->text, "\\", 1);
        }
        cwi_text_add_bytes(&own->text, (unsigned char)*at < ' ' ? " " : at, 1);
    }
    cwi_text_add_bytes(&own->text, "\"\n", 2);
}

static void move_to(expansion *own, file *current, size_t position, bool keep)
{
    if (keep) {
        cwi_text_add_bytes(&own->text, current->text + current->copied, position - current->copied);
    }
    for (; current->copied < position; current->copied++) {
        current->line += current->text[current->copied] == '\n';
    }
}

static void insert(expansion *own, const file *includer, const char *path)
{
    file included = {.includer = includer,
                     .depth = includer->depth + 1,
                     .path = path,
                     .identity = identity_of(path)};
    /* A file may meet itself once more, under its guard; that leaves the guard to the compiler. */
    unsigned meetings = 0;
    for (const file *outer = includer; outer; outer = outer->includer) {
        meetings += outer->identity == included.identity;
    }
    if (meetings > 1) {
        cwi_text_print(&own->text, "#error this file includes itself without a guard\n");
        return;
    }
    if (included.depth > DEEPEST_INCLUDE || own->text.bytes.count > LARGEST_SOURCE) {
        cwi_fail(own->error, CW_ERROR_BUILD,
                 "at '%s' the included files are more than %d deep or %d MiB long", path,
                 DEEPEST_INCLUDE, LARGEST_SOURCE >> 20);
        return;
    }
    char *contents = read_text(own, path);
    if (own->error->status == CW_OK) {
        included.text = contents + (strncmp(contents, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        expand(own, &included);
    }
    free(contents);
}

/* `code` is the text without comments; the directive starts at `hash` and its name at `quote`. */
static void take_include(expansion *own, file *current, const char *code, const char *hash,
                         const char *quote)
{
    size_t length = *quote ? strcspn(quote + 1, *quote == '<' ? ">\n" : "\"\n") : 0;
    bool named = (*quote == '"' || *quote == '<') && strchr("\">", quote[1 + length]) &&
                 quote[1 + length] != '\0';
    char *name = named ? cwi_format("%.*s", (int)length, quote + 1) : NULL;
    char *path = name ? find(own, current, name) : NULL;
    if (named && !name) {
        cwi_fail_memory(own->error);
    } else if (path) {
        move_to(own, current, (size_t)(hash - code), true);
        move_to(own, current, (size_t)(quote - code) + length + 2, false);
        insert(own, current, path);
        mark_line(own, current);
        current->expanded = true;
    } else {
        own->incomplete = true;
    }
    free(path);
    free(name);
}

static bool take_word(const char **at, const char *word)
{
    const char *start = *at + strspn(*at, blanks);
    if (strncmp(start, word, strlen(word)) != 0) {
        return false;
    }
    *at = start + strlen(word);
    return true;
}

/* #pragma once means nothing in a file that is pasted in, so it becomes a guard. */
static void take_once(expansion *own, file *current, size_t from, size_t to)
{
    move_to(own, current, from, true);
    move_to(own, current, to, false);
    cwi_text_print(&own->text,
                   "#ifndef clweave_once_%" PRIx64 "\n#define clweave_once_%" PRIx64 "\n",
                   current->identity, current->identity);
    mark_line(own, current);
    current->once = true;
}

static void take_line(expansion *own, file *current, const char *code, const char *line,
                      const char *next)
{
    const char *at = line;
    if (!take_word(&at, "#")) {
        return;
    }
    const char *hash = at - 1;
    if (take_word(&at, "include")) {
        take_include(own, current, code, hash, at + strspn(at, blanks));
    } else if (take_word(&at, "pragma")) {
        if (!current->once && take_word(&at, "once")) {
            take_once(own, current, (size_t)(hash - code), (size_t)(at - code));
        }
    } else if (current->expanded && *next && (take_word(&at, "el") || take_word(&at, "endif"))) {
        /* The compiler has counted the lines of a file in a branch that it skipped. */
        move_to(own, current, (size_t)(next - code), true);
        mark_line(own, current);
    }
}

static void expand(expansion *own, file *current)
{
    char *code = cwi_cl_blank_comments(current->text);
    if (!code) {
        cwi_fail_memory(own->error);
        return;
    }
    own->fingerprint = cwi_hash_text(own->fingerprint, current->text);
    current->line = 1;
    mark_line(own, current);
    for (const char *line = code; *line && own->error->status == CW_OK;) {
        const char *next = line + strcspn(line, "\n");
        next += *next == '\n';
        take_line(own, current, code, line, next);
        line = next;
    }
    move_to(own, current, strlen(current->text), true);
    /* Two line ends, since the file's last character may escape one. */
    cwi_text_print(&own->text, "\n\n%s", current->once ? "#endif\n" : "");
    free(code);
}

/* What a computed #include names is not known here, so every file that a string names counts. */
static void fingerprint_named_files(expansion *own, const file *program, const char *text)
{
    for (const char *at = text; (at = strchr(at, '"')); at++) {
        size_t length = strcspn(at + 1, "\"\\\n");
        char *name = cwi_format("%.*s", (int)length, at + 1);
        char *path = name ? find(own, program, name) : NULL;
        cwi_error ignored = {0};
        expansion named = {
            .source = own->source, .fingerprint = own->fingerprint, .error = &ignored};
        if (path) {
            insert(&named, program, path);
        }
        if (!name || ignored.status == CW_ERROR_NO_MEMORY) {
            cwi_fail_memory(own->error);
        }
        own->fingerprint = named.fingerprint;
        cwi_error_clear(&ignored);
        free(named.text.bytes.items);
        free(path);
        free(name);
    }
}

/* Without -w, clang counts its warnings on the process's standard error. */
static char *full_options(const expansion *own, const char *options)
{
    const char *program = own->source->file ? own->source->file : "";
    cwi_text text = {0};
    cwi_text_print(&text, "-cl-kernel-arg-info %s%s", strstr(options, "-Werror") ? "" : "-w ",
                   options);
    int length = (int)folder_length(program);
    if (own->incomplete && length > 0 && !memchr(program, '"', (size_t)length)) {
        const char *quote = memchr(program, ' ', (size_t)length) ? "\"" : "";
        cwi_text_print(&text, " -I %s%.*s%s", quote, length, program, quote);
    }
    return cwi_text_finish(&text);
}

cw_status cwi_cl_prepare_source(const cwi_source *source, cwi_cl_source *prepared, cwi_error *error)
{
    const char *options = source->options ? source->options : "";
    expansion own = {
        .source = source, .fingerprint = cwi_hash_text(CWI_HASH_START, options), .error = error};
    file program = {.path = source->file ? source->file : "source",
                    .text = source->text,
                    .identity = source->file ? identity_of(source->file) : 0};
    expand(&own, &program);
    if (own.incomplete) {
        fingerprint_named_files(&own, &program, source->text);
        fingerprint_named_files(&own, &program, options);
    }
    *prepared = (cwi_cl_source){
        .text = cwi_text_finish(&own.text),
        .options = full_options(&own, options),
        .fingerprint = own.fingerprint,
        .uses = own.incomplete ? CWI_USES_ALL : 0,
    };
    if (!prepared->text || !prepared->options || !cwi_cl_scan(prepared->text, prepared) ||
        !cwi_cl_scan(options, prepared)) {
        return cwi_fail_memory(error);
    }
    return error->status;
}

void cwi_cl_release_source(cwi_cl_source *prepared)
{
    free(prepared->text);
    free(prepared->options);
}
