/* Reads a program's files, and lists the directives of each. */
#include "backend/opencl/source/internal.h"
#include "base/hash.h"

#include <errno.h>
#include <stdio.h>

static char *read_text(const char *path, cwi_error *error)
{
    FILE *input = fopen(path, "rbe");
    cwi_text text = {0};
    char block[4096];
    size_t count = 0;
    while (input && text.bytes.count <= CWI_CL_LARGEST_SOURCE && !text.failed &&
           (count = fread(block, 1, sizeof block, input)) > 0) {
        bool has_mark = !text.bytes.count && count >= 3 && memcmp(block, "\xef\xbb\xbf", 3) == 0;
        size_t skipped = has_mark ? 3 : 0;
        cwi_text_add_bytes(&text, block + skipped, count - skipped);
    }
    if (!input || ferror(input)) {
        cwi_fail(error, CW_ERROR_FILE, "the included file '%s' cannot be read: %s", path,
                 strerror(errno));
    }
    if (input) {
        (void)fclose(input);
    }
    size_t length = text.bytes.count;
    char *contents = cwi_text_finish(&text);
    if (contents && strlen(contents) != length) {
        cwi_fail(error, CW_ERROR_FILE,
                 "the included file '%s' is not UTF-8 text; if it is UTF-16, save it as UTF-8",
                 path);
    }
    return contents;
}

/* Pasted text no longer lies beside the files that it asks about, so the answer is put in. */
static void answer_test(cwi_cl_files *files, cwi_cl_file *file, cwi_cl_token test,
                        cwi_cl_reader reader)
{
    if (!cwi_cl_take_token(&reader, "(")) {
        return;
    }
    const char *name = cwi_cl_peek_token(reader).at;
    size_t length = cwi_cl_header_name_length(name);
    reader.at = name + length;
    if (!length || !cwi_cl_take_token(&reader, ")")) {
        file->tests_by_macro = true;
        return;
    }
    char *path = cwi_cl_find_file(files, file, name, cwi_cl_token_contains(test, "_next"));
    if (path) {
        file->found = cwi_hash(file->found ? file->found : CWI_HASH_START, name, length);
        char *at = file->text + (test.at - file->text);
        for (*at++ = '1'; at < reader.at; at++) {
            if (*at == '\n') {
                at[-1] = '\\';
            } else {
                *at = ' ';
            }
        }
    }
    free(path);
}

static cwi_cl_directive_kind kind_of(cwi_cl_token name, cwi_cl_token operand)
{
    if (cwi_cl_token_starts(name, "if")) {
        return CWI_DIRECTIVE_IF;
    }
    if (cwi_cl_token_is(name, "else") || cwi_cl_token_starts(name, "elif")) {
        return CWI_DIRECTIVE_ELSE;
    }
    if (cwi_cl_token_is(name, "endif")) {
        return CWI_DIRECTIVE_ENDIF;
    }
    if (cwi_cl_token_is(name, "include") || cwi_cl_token_is(name, "include_next")) {
        return CWI_DIRECTIVE_INCLUDE;
    }
    bool is_pragma = cwi_cl_token_is(name, "pragma");
    if (is_pragma && cwi_cl_token_is(operand, "once")) {
        return CWI_DIRECTIVE_ONCE;
    }
    bool defines = cwi_cl_token_is(name, "define") || cwi_cl_token_is(name, "undef") ||
                   (is_pragma && cwi_cl_token_contains(operand, "_macro"));
    return defines ? CWI_DIRECTIVE_MACRO : CWI_DIRECTIVE_OTHER;
}

static cwi_cl_line line_after(cwi_cl_line line, const char *start, const char *end)
{
    for (; (start = memchr(start, '\n', (size_t)(end - start))); start++) {
        line.number++;
    }
    return line;
}

/* Both `#line 7 "name"` and `# 7 "name"`. */
static void take_renumbering(cwi_cl_reader reader, cwi_cl_line *line)
{
    cwi_cl_take_token(&reader, "line");
    cwi_cl_token number = cwi_cl_read_token(&reader);
    if (*number.at >= '0' && *number.at <= '9') {
        cwi_cl_token name = cwi_cl_read_token(&reader);
        line->number = strtoul(number.at, NULL, 10);
        line->file = name.kind == CWI_TOKEN_LITERAL ? name : line->file;
    }
}

static cwi_cl_directive read_directive(cwi_cl_files *files, cwi_cl_file *file,
                                       cwi_cl_reader *reader, const char *start, cwi_cl_line line)
{
    const cwi_cl_reader after_hash = *reader;
    cwi_cl_token name = cwi_cl_read_token(reader);
    cwi_cl_token operand = reader->in_directive ? cwi_cl_peek_token(*reader) : name;
    cwi_cl_directive directive = {.kind = kind_of(name, operand),
                                  .start = start,
                                  .operand = operand.at,
                                  .line = line,
                                  .continues_search = cwi_cl_token_is(name, "include_next")};
    if (directive.kind == CWI_DIRECTIVE_INCLUDE) {
        reader->at = operand.at + cwi_cl_header_name_length(operand.at);
    }
    while (reader->in_directive) {
        cwi_cl_token token = cwi_cl_read_token(reader);
        if (cwi_cl_token_starts(token, "__has_include")) {
            answer_test(files, file, token, *reader);
        }
    }
    directive.end = reader->at;
    directive.next_line = line_after(line, start, directive.end);
    take_renumbering(after_hash, &directive.next_line);
    return directive;
}

static bool list_directives(cwi_cl_files *files, cwi_cl_file *file)
{
    cwi_cl_reader reader = {.at = file->text};
    const char *listed = file->text;
    cwi_cl_line line = {.number = 1};
    size_t depth = 0;
    size_t outermost = 0; /* the tokens and directives that no conditional encloses */
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind != CWI_TOKEN_DIRECTIVE) {
            outermost += depth == 0;
            continue;
        }
        cwi_cl_directive directive =
            read_directive(files, file, &reader, token.at, line_after(line, listed, token.at));
        cwi_cl_directive_kind kind = directive.kind;
        directive.uses =
            cwi_cl_uses_of_text(listed, kind == CWI_DIRECTIVE_MACRO ? directive.end : token.at);
        outermost += depth == 0 || (depth == 1 && kind == CWI_DIRECTIVE_ELSE);
        depth += kind == CWI_DIRECTIVE_IF;
        depth -= kind == CWI_DIRECTIVE_ENDIF && depth > 0;
        file->has_once |= kind == CWI_DIRECTIVE_ONCE;
        listed = directive.end;
        line = directive.next_line;
        if (!CWI_PUSH(file->directives, directive)) {
            return false;
        }
    }
    file->last_uses = cwi_cl_uses_of_text(listed, reader.at);
    file->has_guard = outermost == 1 && depth == 0 && file->directives.count > 1;
    return true;
}

/* Takes over both strings, which may be NULL for lack of memory. */
static cwi_cl_file *add_file(cwi_cl_files *files, char *path, char *contents)
{
    cwi_cl_file *file = path && contents ? cwi_alloc(1, sizeof *file) : NULL;
    if (!file) {
        free(path);
        free(contents);
        cwi_fail_memory(files->error);
        return NULL;
    }
    bool exists = files->newest || files->source->file;
    *file = (cwi_cl_file){
        .next = files->newest,
        .index = files->newest ? files->newest->index + 1 : 0,
        .path = path,
        .identity = exists ? cwi_cl_identity_of(path, strlen(path)) : 0,
        .folder_identity = cwi_cl_identity_of(path, cwi_cl_folder_length(path)),
        .original = contents,
        .text = cwi_strdup(contents),
        .length = strlen(contents),
    };
    files->newest = file;
    if (file->text) {
        cwi_cl_normalise(file->text);
    }
    if (!file->text || !list_directives(files, file)) {
        cwi_fail_memory(files->error);
    }
    return files->error->status == CW_OK ? file : NULL;
}

cwi_cl_file *cwi_cl_main_file(cwi_cl_files *files)
{
    const cwi_source *source = files->source;
    return add_file(files, cwi_strdup(source->file ? source->file : "source"),
                    cwi_strdup(source->text));
}

cwi_cl_file *cwi_cl_included_file(cwi_cl_files *files, const cwi_cl_file *includer,
                                  const char *name, bool continues_search)
{
    char *path = cwi_cl_find_file(files, includer, name, continues_search);
    if (!path && *name == '<' && !continues_search) {
        /* As a last resort, <name> is also looked for beside the includer. */
        char *quoted = cwi_format("\"%.*s\"", (int)cwi_cl_header_name_length(name) - 2, name + 1);
        path = quoted ? cwi_cl_find_file(files, includer, quoted, false) : NULL;
        if (!quoted) {
            cwi_fail_memory(files->error);
        }
        free(quoted);
    }
    if (!path) {
        return NULL;
    }
    uint64_t identity = cwi_cl_identity_of(path, strlen(path));
    uint64_t folder = cwi_cl_identity_of(path, cwi_cl_folder_length(path));
    /* The program's own text need not be what its file holds. */
    for (cwi_cl_file *file = files->newest; file->next; file = file->next) {
        if (file->identity == identity && file->folder_identity == folder) {
            free(path);
            return file;
        }
    }
    return add_file(files, path, read_text(path, files->error));
}

void cwi_cl_release_files(cwi_cl_files *files)
{
    while (files->newest) {
        cwi_cl_file *file = files->newest;
        files->newest = file->next;
        free(file->directives.items);
        free(file->text);
        free(file->original);
        free(file->path);
        free(file);
    }
}
