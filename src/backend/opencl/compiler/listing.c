/* Has Clang list a program as each device's compiler saw it.
 *
 * The branches that a driver takes are known only after its build. Meanwhile a thread lists the
 * text for a guess at them. A guess only saves time: its listing is used if the driver then tells
 * the very same branches. */
#include "backend/opencl/compiler/internal.h"
#include "reader/clang/cache.h"

#include <uv.h>

/* What a model of device makes of the source. */
typedef struct reading {
    const cwi_cl_device *device;
    const cwi_cl_source *source;
    char *branches;
    cwi_device_set remembered_for; /* the cache has these branches for those devices */
    char *text;                    /* those branches alone */
    cwi_cl_predefined predefined;
    cwi_clang_result result; /* all zero while the values of macros are missing */
    bool is_taken;           /* the program owns the listing */
} reading;

struct cwi_cl_lister {
    cwi_clang *clang;
    const cwi_source *source;
    const char *given_options;
    cwi_clang_options options;
    const char *refusal; /* if it is clear from the start */

    /* The thread has the rest to itself until it is joined. */
    const cwi_cl_build *guessed;
    char *unknown_branches;
    uv_thread_t thread;
    CWI_ARRAY(reading) readings;
    bool lacks_memory;
};

static cwi_clang_request request_for(const cwi_cl_lister *own, const char *text,
                                     const char *branches)
{
    unsigned version = branches[CWI_TRAIT_VERSION_3_0] == '1'   ? 300
                       : branches[CWI_TRAIT_VERSION_2_0] == '1' ? 200
                       : branches[CWI_TRAIT_VERSION_1_2] == '1' ? 120
                                                                : 110;
    return (cwi_clang_request){
        .text = text,
        .options = &own->options,
        .dialect = {version, branches[CWI_TRAIT_DOUBLES] == '1',
                    version == 200 || branches[CWI_TRAIT_GENERIC_POINTERS] == '1'},
        .cache = own->source->cache,
    };
}

static cwi_cache_key key_of(const char *kind, const cwi_cl_device *device, const char *options,
                            const char *text)
{
    cwi_cache_key key = cwi_cache_key_of(kind, device->facts->model);
    cwi_cache_key_add(&key, options ? options : "");
    cwi_cache_key_add(&key, text);
    return key;
}

static cwi_cache_key key_of_traits(const cwi_cl_lister *own, const cwi_cl_device *device)
{
    return key_of("traits", device, own->options.standard, "");
}

static cwi_cache_key key_of_branches(const cwi_cl_lister *own, const cwi_cl_device *device,
                                     const cwi_cl_source *source)
{
    return key_of("branches", device, own->given_options, source->text);
}

/* A question is also compiled with the device's identity. */
static cwi_cache_key key_of_values(const cwi_cl_lister *own, const reading *read)
{
    const char *question = read->predefined.question;
    cwi_cache_key key = key_of("values", read->device, own->given_options, question);
    unsigned identity = strstr(question, "CLWEAVE_BUILD") ? read->device->identity : 0;
    cwi_cache_key_add(&key, cwi_phrase_of("%u", identity).text);
    return key;
}

static bool share_values(const reading *read, const cwi_cl_device *device)
{
    const char *question = read->predefined.question;
    return !question || read->device == device ||
           (read->device->facts->model == device->facts->model &&
            !strstr(question, "CLWEAVE_BUILD"));
}

static void list_with(cwi_cl_lister *own, reading *read, const char *values)
{
    char *text = cwi_cl_with_predefined(read->text, values);
    if (text) {
        cwi_clang_request request = request_for(own, text, read->branches);
        read->result = cwi_clang_list(own->clang, &request);
    }
    own->lacks_memory |= !read->result.text && !read->result.refusal;
    free(text);
}

/* Lists it, unless that takes an answer which the driver has yet to give. */
static void start_reading(cwi_cl_lister *own, reading *read)
{
    read->text = read->branches ? cwi_cl_keep_branches(read->source->text, read->branches) : NULL;
    if (!read->text ||
        !cwi_cl_find_predefined(read->text, own->given_options, own->options.quoted_macros.items,
                                own->options.quoted_macros.count, &read->predefined)) {
        own->lacks_memory = true;
    } else if (read->predefined.question) {
        char *values = cwi_cache_recall(own->source->cache, key_of_values(own, read));
        if (values) {
            list_with(own, read, values);
        }
        free(values);
    } else if (!read->predefined.refusal) {
        list_with(own, read, "");
    }
}

/* Finds or adds one. NULL if memory ran out. */
static reading *reading_of(cwi_cl_lister *own, const cwi_cl_device *device,
                           const cwi_cl_source *source, const char *branches)
{
    for (size_t i = 0; i < own->readings.count; i++) {
        reading *read = &own->readings.items[i];
        if (strcmp(read->branches, branches) == 0 && share_values(read, device) &&
            strcmp(read->source->text, source->text) == 0) {
            return read;
        }
    }
    if (!CWI_PUSH(own->readings, (reading){.device = device, .source = source})) {
        own->lacks_memory = true;
        return NULL;
    }
    reading *added = &own->readings.items[own->readings.count - 1];
    added->branches = cwi_strdup(branches);
    start_reading(own, added);
    return own->lacks_memory ? NULL : added;
}

/* ---- Beside the drivers' builds ---- */

static void guess_traits(const cwi_cl_lister *own, const cwi_cl_device *device, char *branches)
{
    const char *standard = own->options.standard;
    bool is_3_0 = standard ? strstr(standard, "CL3") != NULL : device->quirks.defaults_to_3_0;
    bool is_2_0 = standard && strstr(standard, "CL2");
    branches[CWI_TRAIT_VERSION_1_2] = '1';
    branches[CWI_TRAIT_VERSION_2_0] = is_2_0 || is_3_0 ? '1' : '0';
    branches[CWI_TRAIT_VERSION_3_0] = is_3_0 ? '1' : '0';
    branches[CWI_TRAIT_DOUBLES] = '1';
    branches[CWI_TRAIT_GENERIC_POINTERS] = is_2_0 ? '1' : '0';
    char *known = cwi_cache_recall(own->source->cache, key_of_traits(own, device));
    if (known && strlen(known) == CWI_TRAIT_COUNT) {
        memcpy(branches, known, CWI_TRAIT_COUNT);
    }
    free(known);
}

/* The branches that Clang itself takes. */
static void guess_branches(cwi_cl_lister *own, char *branches)
{
    const cwi_cl_marked *marked = &own->guessed->marked;
    char *text = cwi_format("%s%s", marked->text, marked->kernels);
    cwi_clang_request request = request_for(own, text, branches);
    cwi_clang_result result =
        text ? cwi_clang_preprocess(own->clang, &request) : (cwi_clang_result){0};
    own->lacks_memory |= !result.text && !result.refusal;
    char traits[CWI_TRAIT_COUNT];
    memcpy(traits, branches, sizeof traits);
    cwi_cl_take_branches(branches, result.text ? result.text : "");
    memcpy(branches, traits, sizeof traits);
    free(result.refusal);
    free(result.text);
    free(text);
}

static void guess_for(cwi_cl_lister *own, const cwi_cl_device *device)
{
    const cwi_cl_source *source = &own->guessed->source;
    char *branches = own->unknown_branches;
    size_t count = strlen(branches);
    char *known = cwi_cache_recall(own->source->cache, key_of_branches(own, device, source));
    if (known && strlen(known) == count) {
        reading *read = reading_of(own, device, source, known);
        if (read) {
            read->remembered_for |= cwi_device_bit(device->facts->position);
        }
    } else {
        memset(branches, '?', count);
        guess_traits(own, device, branches);
        if (count > CWI_TRAIT_COUNT) {
            guess_branches(own, branches);
        }
        if (!strchr(branches, '?')) {
            (void)reading_of(own, device, source, branches);
        }
    }
    free(known);
}

static bool is_first_of_model(const cwi_cl_device *device)
{
    const cwi_cl_device *earlier = device->backend->devices;
    while (earlier->facts->model != device->facts->model) {
        earlier++;
    }
    return earlier == device;
}

/* The first device's text stands for all: nearly always they include the same files. */
static void guess(void *lister)
{
    cwi_cl_lister *own = lister;
    const cwi_cl_backend *backend = own->guessed->device->backend;
    for (unsigned i = 0; i < backend->public.device_count && !own->lacks_memory; i++) {
        if (is_first_of_model(&backend->devices[i])) {
            guess_for(own, &backend->devices[i]);
        }
    }
}

cwi_cl_lister *cwi_cl_lister_open(cwi_clang *clang, const cwi_source *source)
{
    cwi_cl_lister *own = cwi_alloc(1, sizeof *own);
    if (!own) {
        return NULL;
    }
    *own = (cwi_cl_lister){
        .clang = clang, .source = source, .given_options = source->options ? source->options : ""};
    if (source->listing == CWI_LISTING_SWITCHED_OFF) {
        own->refusal = "inference is switched off, by an option or by CLWEAVE_INFER=0";
    } else if (source->listing == CWI_LISTING_WANTED) {
        own->lacks_memory = !cwi_clang_translate_options(own->given_options, &own->options);
        own->refusal = cwi_clang_absence(clang) ? cwi_clang_absence(clang) : own->options.refusal;
    }
    return own;
}

bool cwi_cl_lister_prepare(cwi_cl_lister *own, cwi_cl_build *build)
{
    if (own->source->listing != CWI_LISTING_WANTED || own->refusal) {
        return true;
    }
    if (!cwi_cl_mark_branches(build->source.text, &build->marked)) {
        return false;
    }
    if (build->device->facts->position == 0) {
        own->unknown_branches = cwi_strdup(build->marked.branches);
        own->guessed = build;
        if (!own->unknown_branches || uv_thread_create(&own->thread, guess, own) != 0) {
            own->guessed = NULL;
        }
    }
    return true;
}

/* ---- After them ---- */

static void ask_for_values(cwi_cl_lister *own, reading *read, cwi_cl_build *build)
{
    char values[CWI_CL_LONGEST_ANSWER];
    cwi_error failure = {0};
    cwi_cl_source question = {.text = read->predefined.question, .options = build->source.options};
    cwi_cl_enter(&build->device->quirks);
    bool answered = cwi_cl_ask_compiler(build->device, &question, values, &failure);
    cwi_cl_leave(&build->device->quirks);
    if (answered && cwi_cl_is_whole_answer(values)) {
        cwi_cache_store(own->source->cache, key_of_values(own, read), values);
        list_with(own, read, values);
    } else {
        read->result.refusal =
            cwi_format("the compiler of '%s' did not tell the values of its own macros that the "
                       "source uses; do without those, or declare the regions",
                       build->device->name.text);
        own->lacks_memory |= !read->result.refusal || failure.status == CW_ERROR_NO_MEMORY;
    }
    cwi_error_clear(&failure);
}

static void remember_branches(const cwi_cl_lister *own, const cwi_cl_build *build)
{
    const char *branches = build->marked.branches;
    cwi_cache_store(own->source->cache, key_of_branches(own, build->device, &build->source),
                    branches);
    cwi_cache_store(own->source->cache, key_of_traits(own, build->device),
                    cwi_phrase_of("%.*s", (int)CWI_TRAIT_COUNT, branches).text);
}

/* Why no listing can stand for this build, if that is clear without Clang. Or else "". */
static cwi_phrase obstacle_of(const cwi_cl_build *build)
{
    const char *name = build->device->name.text;
    if (!build->device->is_64_bit_little_endian) {
        return cwi_phrase_of("'%.80s' is not little-endian with 64-bit addresses; leave that "
                             "device out, or declare the regions",
                             name);
    }
    if (strchr(build->marked.branches, '?')) {
        return cwi_phrase_of("the compiler of '%.80s' did not tell which branches it takes; leave "
                             "that device out, or declare the regions",
                             name);
    }
    /* It could join lines, or end a string, where the search for conditionals does not. */
    if (strstr(build->source.text, "?\?/")) {
        return cwi_phrase_of("the source has the trigraph ?\?/; write a backslash instead");
    }
    return (cwi_phrase){""};
}

static void refuse(cwi_cl_lister *own, cwi_cl_program *program, const char *reason)
{
    program->unlisted = cwi_strdup(reason);
    own->lacks_memory |= !program->unlisted;
}

/* The program takes the text over. */
static void add_listing(cwi_cl_lister *own, cwi_cl_program *program, reading *read)
{
    for (size_t i = 0; i < program->listings.count; i++) {
        if (strcmp(program->listings.items[i], read->result.text) == 0) {
            return;
        }
    }
    read->is_taken = CWI_PUSH(program->listings, read->result.text);
    own->lacks_memory |= !read->is_taken;
}

static void list_build(cwi_cl_lister *own, cwi_cl_program *program, cwi_cl_build *build)
{
    cwi_phrase obstacle = obstacle_of(build);
    if (*obstacle.text) {
        refuse(own, program, obstacle.text);
        return;
    }
    reading *read = reading_of(own, build->device, &build->source, build->marked.branches);
    if (!read) {
        return;
    }
    if (is_first_of_model(build->device) &&
        !(read->remembered_for & cwi_device_bit(build->device->facts->position))) {
        remember_branches(own, build);
    }
    if (read->predefined.question && !read->result.text && !read->result.refusal) {
        ask_for_values(own, read, build);
    }
    if (read->result.text) {
        add_listing(own, program, read);
    } else if (!own->lacks_memory) {
        refuse(own, program,
               read->result.refusal ? read->result.refusal : read->predefined.refusal);
    }
}

static void close_lister(cwi_cl_lister *own)
{
    for (size_t i = 0; i < own->readings.count; i++) {
        reading *read = &own->readings.items[i];
        free(read->is_taken ? NULL : read->result.text);
        free(read->result.refusal);
        free(read->predefined.question);
        free(read->predefined.refusal);
        free(read->text);
        free(read->branches);
    }
    free(own->readings.items);
    free(own->unknown_branches);
    cwi_clang_release_options(&own->options);
    free(own);
}

void cwi_cl_lister_finish(cwi_cl_lister *own, cwi_cl_program *program, cwi_error *error)
{
    if (own->guessed) {
        (void)uv_thread_join(&own->thread);
    }
    if (own->refusal) {
        refuse(own, program, own->refusal);
    }
    bool wanted = own->source->listing == CWI_LISTING_WANTED && error->status == CW_OK;
    for (cwi_device_set set = program->devices;
         set && wanted && !program->unlisted && !own->lacks_memory; set &= set - 1) {
        list_build(own, program, &program->builds[cwi_lowest_device(set)]);
    }
    if (own->lacks_memory) {
        cwi_fail_memory(error);
    }
    program->facts.unlisted = program->unlisted;
    if (!program->unlisted) {
        program->facts.listings = (const char *const *)program->listings.items;
        program->facts.listing_count = program->listings.count;
    }
    close_lister(own);
}
