/* Puts the files that a source includes in their place.
 *
 * The compiler could find them itself, but then a variant built later could see other contents than
 * the program did, and neither the fingerprint nor the edits of a variant would cover them.
 *
 * Pasting a file is right whether or not the compiler gets to it. An #include is left open if its
 * name is a macro, or if pasting again and again might not end. The driver is then given the
 * directives alone, and tells the first open one that it reaches, until there is none. */
#include "backend/opencl/source/internal.h"
#include "base/hash.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    DEEPEST_INCLUDE = 200,
    REPEATED_BYTES = 1 << 20, /* that are pasted rather than asked about */
    LEAST_FILE_BYTES = 256
};

typedef enum site_state { UNSEEN, OPEN, WANTED, PASTED, NOT_FOUND } site_state;

/* An #include, in one of the places where its own file has been pasted. */
typedef struct site {
    site_state state;
    const cwi_cl_directive *directive;
    const struct site *parent;
    unsigned depth;
    cwi_cl_file *file;  /* NULL while the name is unknown */
    struct site *sites; /* once PASTED, one for each #include of the file */
} site;

typedef struct file_use {
    unsigned pasted_in; /* the latest round that added a copy of it */
    unsigned answers;   /* how many have named it */
} file_use;

typedef struct expansion {
    cwi_cl_files files;
    CWI_ARRAY(file_use) uses_by_file;
    CWI_ARRAY(site *) allocations;
    unsigned round; /* from 1 */
    size_t repeated_bytes;
    /* A file that the driver asks for time and again gets twice as many further copies each time.
     */
    const cwi_cl_file *asked_for;
    size_t further_copies;
} expansion;

/* What one round writes. */
typedef struct output {
    cwi_text text;
    cwi_text question;
    CWI_ARRAY(site *) open;
    uint64_t fingerprint;
    size_t conditionals; /* that enclose the end of the text */
    unsigned uses, conditional_uses;
    unsigned branch_uses; /* since the last conditional directive */
} output;

static void write_file(expansion *own, output *out, site *pasted);

static void write_line_mark(output *out, const cwi_cl_file *file, cwi_cl_line line)
{
    cwi_text_print(&out->text, "\n#line %zu %.*s", line.number, (int)line.file.length,
                   line.file.length ? line.file.at : "");
    if (!line.file.length) {
        cwi_text_add(&out->text, "\"");
        for (const char *at = file->path; *at; at++) {
            cwi_text_add(&out->text, strchr("\"\\?", *at) ? "\\" : "");
            cwi_text_add_bytes(&out->text, (unsigned char)*at < ' ' ? " " : at, 1);
        }
        cwi_text_add(&out->text, "\"");
    }
    cwi_text_add(&out->text, "\n");
}

static void end_branch(output *out)
{
    if (out->conditionals == 0) {
        out->uses |= out->branch_uses;
    } else {
        out->conditional_uses |= out->branch_uses;
        cwi_cl_write_uses(&out->text, out->branch_uses & ~out->uses);
    }
    out->branch_uses = 0;
}

/* In the question every branch is skipped once there is an answer, as what follows an open #include
 * may need its macros. */
static void write_conditional(output *out, cwi_cl_directive_kind kind, const char *text,
                              size_t length)
{
    cwi_text_add_bytes(&out->text, text, length);
    cwi_text_add(&out->question, kind == CWI_DIRECTIVE_IF ? "" : "#endif\n");
    cwi_text_add_bytes(&out->question, text, length);
    cwi_text_add(&out->question, kind == CWI_DIRECTIVE_ENDIF ? "\n\n#endif" : "");
    cwi_text_add(&out->question, "\n#ifndef clweave_answered\n");
    out->conditionals += kind == CWI_DIRECTIVE_IF;
    out->conditionals -= kind == CWI_DIRECTIVE_ENDIF && out->conditionals > 0;
}

static void write_own_conditional(output *out, cwi_cl_directive_kind kind, const char *text,
                                  size_t length)
{
    cwi_text_add(&out->text, "\n");
    end_branch(out);
    write_conditional(out, kind, text, length);
}

static void write_endif(output *out)
{
    write_own_conditional(out, CWI_DIRECTIVE_ENDIF, "#endif\n", strlen("#endif\n"));
}

static void write_both(output *out, const char *text, size_t length)
{
    cwi_text_add_bytes(&out->text, text, length);
    cwi_text_add_bytes(&out->question, text, length);
    cwi_text_add(&out->question, "\n\n");
}

/* #pragma once means nothing in a file that is pasted in, so it becomes a guard. */
static cwi_phrase once_directive(const char *name, const cwi_cl_file *file)
{
    return cwi_phrase_of("#%s clweave_once_%" PRIx64 "\n", name, file->identity);
}

static void begin_once(output *out, const cwi_cl_file *file)
{
    cwi_phrase guard = once_directive("ifndef", file);
    write_own_conditional(out, CWI_DIRECTIVE_IF, guard.text, strlen(guard.text));
}

static void leave_to_driver(output *out, const cwi_cl_directive *directive)
{
    cwi_text_add_bytes(&out->text, directive->start, (size_t)(directive->end - directive->start));
    out->branch_uses |= CWI_USES_ANY_ID;
}

/* A file that its guard would leave empty need not be asked for. */
static void write_open(expansion *own, output *out, site *open)
{
    const cwi_cl_file *file = open->file;
    const cwi_cl_directive *directive = open->directive;
    if (file && file->has_once) {
        begin_once(out, file);
    }
    if (file && file->has_guard) {
        const cwi_cl_directive *guard = file->directives.items;
        write_own_conditional(out, guard->kind, guard->start, (size_t)(guard->end - guard->start));
    }
    cwi_text_print(&out->question, "\"%zu\"", out->open.count);
    if (file) {
        cwi_text_add(&out->text, "#error the files that are included here could not be told\n");
    } else {
        cwi_text_print(&out->question, " clweave_quote((%.*s\n))",
                       (int)(directive->end - directive->operand), directive->operand);
        leave_to_driver(out, directive);
    }
    cwi_text_add(&out->question, "\n#define clweave_answered\n#endif\n#ifndef clweave_answered\n");
    for (int guards = file ? file->has_once + file->has_guard : 0; guards > 0; guards--) {
        write_endif(out);
    }
    if (!CWI_PUSH(out->open, open)) {
        cwi_fail_memory(own->files.error);
    }
}

static void name_file(expansion *own, site *included, const char *name)
{
    included->file = cwi_cl_included_file(&own->files, included->parent->file, name,
                                          included->directive->continues_search);
    if (included->file && included->file->index >= own->uses_by_file.count + 1 &&
        !CWI_PUSH(own->uses_by_file, (file_use){0})) {
        cwi_fail_memory(own->files.error);
        included->file = NULL;
    }
    included->state = included->file ? included->state : NOT_FOUND;
}

static file_use *use_of(const expansion *own, const cwi_cl_file *included)
{
    return &own->uses_by_file.items[included->index - 1];
}

static bool is_within_itself(const site *included)
{
    const site *outer = included->parent;
    while (outer && outer->file != included->file) {
        outer = outer->parent;
    }
    return outer != NULL;
}

static bool is_worth_pasting(expansion *own, const site *included)
{
    const cwi_cl_file *file = included->file;
    if (included->state == WANTED) {
        unsigned answers = use_of(own, file)->answers++;
        own->asked_for = file;
        own->further_copies = ((size_t)1 << CWI_MIN(answers, 20)) - 1;
        return true;
    }
    if (file == own->asked_for && own->further_copies > 0) {
        own->further_copies--;
        return true;
    }
    if (included->state == OPEN || is_within_itself(included)) {
        return false;
    }
    if (use_of(own, file)->pasted_in != own->round) {
        return true;
    }
    own->repeated_bytes += CWI_MAX(file->length, LEAST_FILE_BYTES);
    return own->repeated_bytes <= REPEATED_BYTES;
}

static void paste(expansion *own, site *included)
{
    const cwi_cl_file *file = included->file;
    size_t count = 0;
    for (size_t i = 0; i < file->directives.count; i++) {
        count += file->directives.items[i].kind == CWI_DIRECTIVE_INCLUDE;
    }
    site *sites = cwi_alloc(count, sizeof *sites);
    if (!sites || !CWI_PUSH(own->allocations, sites)) {
        free(sites);
        cwi_fail_memory(own->files.error);
        return;
    }
    included->state = PASTED;
    included->sites = sites;
    for (size_t i = 0; i < file->directives.count; i++) {
        if (file->directives.items[i].kind == CWI_DIRECTIVE_INCLUDE) {
            *sites++ =
                (site){UNSEEN, &file->directives.items[i], included, .depth = included->depth + 1};
        }
    }
}

static void write_include(expansion *own, output *out, site *included)
{
    static const char too_deep[] = "#error files include each other without end; add a guard\n";
    if (included->depth > DEEPEST_INCLUDE) {
        write_line_mark(out, included->parent->file, included->directive->line);
        write_both(out, too_deep, strlen(too_deep));
        return;
    }
    if (included->state == UNSEEN && cwi_cl_header_name_length(included->directive->operand)) {
        name_file(own, included, included->directive->operand);
    }
    if (included->state != PASTED && included->file && is_worth_pasting(own, included)) {
        use_of(own, included->file)->pasted_in = own->round;
        paste(own, included);
    }
    if (included->state == PASTED) {
        write_file(own, out, included);
    } else if (included->state == NOT_FOUND) {
        leave_to_driver(out, included->directive);
    } else {
        included->state = OPEN;
        write_open(own, out, included);
    }
}

/* Lines are marked after each conditional, since the compiler counts the added lines in a branch
 * that it skips, but not the marks. */
static void write_directive(output *out, const cwi_cl_file *file, const cwi_cl_directive *directive)
{
    size_t length = (size_t)(directive->end - directive->start);
    if (directive->kind == CWI_DIRECTIVE_OTHER) {
        cwi_text_add_bytes(&out->text, directive->start, length);
        return;
    }
    if (directive->kind == CWI_DIRECTIVE_MACRO) {
        write_both(out, directive->start, length);
        return;
    }
    if (directive->kind == CWI_DIRECTIVE_ONCE) {
        cwi_phrase definition = once_directive("define", file);
        write_both(out, definition.text, strlen(definition.text));
    } else {
        end_branch(out);
        write_line_mark(out, file, directive->line);
        write_conditional(out, directive->kind, directive->start, length);
    }
    write_line_mark(out, file, directive->next_line);
}

static void write_file(expansion *own, output *out, site *pasted)
{
    const cwi_cl_file *file = pasted->file;
    cwi_error *error = own->files.error;
    if (out->text.bytes.count + file->length > CWI_CL_LARGEST_SOURCE && pasted->parent) {
        cwi_fail(error, CW_ERROR_BUILD, "with '%s' the included files are more than %d MiB long",
                 file->path, CWI_CL_LARGEST_SOURCE >> 20);
        return;
    }
    out->fingerprint = cwi_hash_text(out->fingerprint, file->original);
    out->fingerprint = cwi_hash(out->fingerprint, &file->found, file->found ? sizeof(uint64_t) : 0);
    if (file->has_once) {
        begin_once(out, file);
    }
    write_line_mark(out, file, (cwi_cl_line){.number = 1});
    const char *written = file->text;
    site *next = pasted->sites;
    for (size_t i = 0; i < file->directives.count && error->status == CW_OK; i++) {
        const cwi_cl_directive *directive = &file->directives.items[i];
        cwi_text_add_bytes(&out->text, written, (size_t)(directive->start - written));
        written = directive->end;
        out->branch_uses |= directive->uses;
        if (directive->kind == CWI_DIRECTIVE_INCLUDE) {
            write_include(own, out, next++);
            write_line_mark(out, file, directive->next_line);
        } else {
            write_directive(out, file, directive);
        }
    }
    /* Two line ends, since the file's last character may escape one. */
    cwi_text_add(&out->text, written);
    cwi_text_add(&out->text, "\n\n");
    out->branch_uses |= file->last_uses;
    if (file->has_once) {
        write_endif(out);
    }
}

/* Returns the question. */
static char *write_round(expansion *own, output *out, site *program, cwi_cl_source *prepared)
{
    const char *options = own->files.source->options ? own->files.source->options : "";
    out->fingerprint = cwi_hash_text(CWI_HASH_START, options);
    out->uses = cwi_cl_uses_of_options(options);
    cwi_text_add(&out->question, "#define clweave_spell(tokens) #tokens\n"
                                 "#define clweave_quote(tokens) clweave_spell(tokens)\n"
                                 "#ifndef clweave_answered\n");
    own->round++;
    own->asked_for = NULL;
    write_file(own, out, program);
    end_branch(out);
    cwi_text_add(&out->question, "#endif\n");
    cwi_cl_release_source(prepared);
    *prepared = (cwi_cl_source){
        .text = cwi_text_finish(&out->text),
        .fingerprint = out->fingerprint,
        .uses = out->uses,
        .conditional_uses = out->conditional_uses & ~out->uses,
    };
    cwi_cl_set_options(&own->files, prepared);
    char *question = cwi_text_finish(&out->question);
    if (!prepared->text || !prepared->options || !question) {
        cwi_fail_memory(own->files.error);
    }
    return question;
}

/* It is the number of an open site, and for a name by macro that name in parentheses. */
static bool take_answer(expansion *own, const output *out, const char *answer)
{
    char *name = NULL;
    size_t number = strtoul(answer, &name, 10);
    if (name == answer || number >= out->open.count) {
        return false;
    }
    site *reached = out->open.items[number];
    reached->state = WANTED;
    name += strspn(name, "( ");
    if (!reached->file && cwi_cl_header_name_length(name)) {
        name_file(own, reached, name);
    } else if (!reached->file) {
        reached->state = NOT_FOUND;
    }
    return true;
}

cw_status cwi_cl_prepare_source(const cwi_source *source, cwi_cl_ask_function ask, void *asked,
                                cwi_cl_source *prepared, cwi_error *error)
{
    *prepared = (cwi_cl_source){0};
    expansion own = {.files = {.source = source, .error = error}};
    site program = {.file = cwi_cl_main_file(&own.files)};
    if (program.file) {
        paste(&own, &program);
    }
    for (bool again = program.state == PASTED; again && error->status == CW_OK;) {
        output out = {0};
        char *question = write_round(&own, &out, &program, prepared);
        char answer[CWI_CL_LONGEST_ANSWER];
        again = error->status == CW_OK && out.open.count > 0 &&
                ask(asked, &(cwi_cl_source){.text = question, .options = prepared->options}, answer,
                    error) &&
                take_answer(&own, &out, answer);
        free(question);
        free((void *)out.open.items);
    }
    for (size_t i = 0; i < own.allocations.count; i++) {
        free(own.allocations.items[i]);
    }
    free((void *)own.allocations.items);
    free(own.uses_by_file.items);
    cwi_cl_release_files(&own.files);
    return error->status;
}

void cwi_cl_release_source(cwi_cl_source *prepared)
{
    for (size_t i = 0; i < prepared->folders.count; i++) {
        (void)close(prepared->folders.items[i]);
    }
    free(prepared->folders.items);
    free(prepared->text);
    free(prepared->options);
}
