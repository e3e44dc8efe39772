/* Reads a kernel in each listing of its program. */
#include "graph/code.h"

#include "reader/walk/walk.h"

#include <stdlib.h>

cwi_program_code *cwi_program_code_create(const char *const *texts, size_t count,
                                          const char *unlisted)
{
    cwi_program_code *program = cwi_alloc(1, sizeof *program + count * sizeof(cwi_listing *));
    if (program) {
        pthread_mutex_init(&program->lock, NULL);
        program->texts = texts;
        program->count = count;
        program->unlisted = unlisted ? unlisted : "this backend does not read sources";
    }
    return program;
}

void cwi_program_code_destroy(cwi_program_code *program)
{
    if (!program) {
        return;
    }
    while (program->kernels) {
        cwi_kernel_code *kernel = program->kernels;
        program->kernels = kernel->next;
        free(kernel->stage_traits);
        cwi_memo_clear(&kernel->memo);
        cwi_code_facts_clear(&kernel->facts);
        pthread_mutex_destroy(&kernel->lock);
        free(kernel);
    }
    for (size_t i = 0; i < program->count; i++) {
        cwi_listing_close(program->listings[i]);
    }
    pthread_mutex_destroy(&program->lock);
    free(program);
}

static cwi_kernel_code *add_kernel(cwi_program_code *program, const char *name,
                                   const cwi_kernel_facts *signature)
{
    size_t count = signature->parameter_count;
    size_t name_bytes = strlen(name) + 1;
    cwi_kernel_code *kernel =
        cwi_alloc(1, sizeof *kernel + count * sizeof *kernel->parameters + name_bytes);
    if (!kernel) {
        return NULL;
    }
    pthread_mutex_init(&kernel->lock, NULL);
    kernel->program = program;
    kernel->name = memcpy(kernel->parameters + count, name, name_bytes);
    kernel->parameter_count = count;
    for (size_t i = 0; i < count; i++) {
        kernel->parameters[i].is_read_only = signature->parameters[i].read_only;
    }
    kernel->next = program->kernels;
    program->kernels = kernel;
    return kernel;
}

cwi_kernel_code *cwi_kernel_code_of(cwi_program_code *program, const char *name,
                                    const cwi_kernel_facts *signature)
{
    pthread_mutex_lock(&program->lock);
    cwi_kernel_code *kernel = program->kernels;
    while (kernel && (strcmp(kernel->name, name) != 0 ||
                      kernel->parameter_count != signature->parameter_count)) {
        kernel = kernel->next;
    }
    kernel = kernel ? kernel : add_kernel(program, name, signature);
    pthread_mutex_unlock(&program->lock);
    return kernel;
}

static bool walk_listing(cwi_kernel_code *kernel, size_t index, cwi_code_facts *facts)
{
    cwi_listing **listing = &kernel->program->listings[index];
    if (!*listing) {
        *listing = cwi_listing_open(kernel->program->texts[index]);
    }
    return *listing && cwi_walk_kernel(*listing, kernel->name, facts);
}

static bool walk_listings(cwi_kernel_code *kernel)
{
    cwi_code_facts *facts = &kernel->facts;
    bool has_memory = walk_listing(kernel, 0, facts);
    for (size_t i = 1; has_memory && i < kernel->program->count && !*facts->unknown.text; i++) {
        cwi_code_facts other = {0};
        has_memory = walk_listing(kernel, i, &other);
        if (!cwi_code_facts_join(facts, &other)) {
            facts->unknown =
                *other.unknown.text
                    ? other.unknown
                    : cwi_phrase_of("macros give \"%.80s\" other indices on one device "
                                    "than on another",
                                    kernel->name);
        }
        cwi_code_facts_clear(&other);
    }
    return has_memory;
}

static void match_signature(cwi_kernel_code *kernel)
{
    cwi_code_facts *facts = &kernel->facts;
    if (facts->parameter_count != kernel->parameter_count) {
        facts->unknown =
            cwi_phrase_of("Clang and the driver see other parameters of \"%.80s\"", kernel->name);
        return;
    }
    for (size_t i = 0; i < facts->nodes.count; i++) {
        if (facts->nodes.items[i].operation == CWI_SCALAR) {
            kernel->parameters[facts->nodes.items[i].index].decides = true;
        }
    }
    for (size_t i = 0; i < facts->accesses.count; i++) {
        cwi_access_facts *access = &facts->accesses.items[i];
        if (access->is_blind && kernel->parameters[access->parameter].is_read_only) {
            access->writes = false;
        }
    }
}

bool cwi_kernel_code_read(cwi_kernel_code *kernel)
{
    if (kernel->is_read) {
        return true;
    }
    pthread_mutex_lock(&kernel->program->lock);
    kernel->is_read = walk_listings(kernel);
    pthread_mutex_unlock(&kernel->program->lock);
    if (!kernel->is_read) {
        cwi_code_facts_clear(&kernel->facts);
    } else if (!*kernel->facts.unknown.text) {
        match_signature(kernel);
    }
    return kernel->is_read;
}

const char *cwi_why_unread(const cwi_kernel_code *kernel)
{
    if (kernel->program->count == 0) {
        return kernel->program->unlisted;
    }
    return *kernel->facts.unknown.text ? kernel->facts.unknown.text : NULL;
}
