/* Describes one launch for fusion: what its kernel allows, and what it does with each data. */
#include "fuse/internal.h"
#include "graph/question.h"

static uint64_t bit_of(size_t position)
{
    return (uint64_t)1 << position;
}

static void look_at_parameters(const cwi_kernel_facts *facts, cwi_stage_traits *traits)
{
    for (size_t i = 0; i < facts->parameter_count; i++) {
        const cw_parameter *parameter = &facts->parameters[i];
        bool is_value = parameter->kind == CW_PARAMETER_VALUE;
        /* A pointer may get a shift, and a value padding. */
        traits->parameter_bytes += is_value && parameter->bytes <= 8 ? 8
                                   : is_value                        ? 2 * parameter->bytes
                                                                     : 16;
        traits->constants += parameter->kind == CW_PARAMETER_CONSTANT;
        traits->is_collective |= parameter->kind == CW_PARAMETER_LOCAL;
        traits->takes_record |= is_value && parameter->type == CW_RECORD;
        if (cwi_is_image(parameter) || parameter->kind == CW_PARAMETER_SAMPLER) {
            traits->hindrance = "it takes an image or a sampler";
        } else if (is_value && !parameter->bytes) {
            traits->hindrance = "it takes a struct that has no name";
        }
    }
}

static const char *rounding_hindrance(const cwi_code_facts *facts, const cwi_text_traits *text)
{
    if ((facts->effects & CWI_DOES_ROUGH_FLOATS) && !text->is_steady) {
        return "it calls mad, rsqrt or a native function, whose bits its compiler may vary";
    }
    if (facts->contraction == CWI_CONTRACTION_FIXED) {
        return NULL;
    }
    if (facts->contraction == CWI_CONTRACTION_OPEN || !text->is_steady) {
        return "a compiler may or may not contract one of its products with a sum; write the two "
               "in one expression, as in `a * b + c`, or use fma";
    }
    return text->restricts && facts->late_reads
               ? "it reads after a write, and could round differently without `restrict`"
               : NULL;
}

static const char *hindrance_of(const cw_kernel *kernel, const cwi_stage_traits *traits)
{
    unsigned effects = kernel->code->facts.effects;
    if (effects & CWI_DOES_PRINT) {
        return "it prints, and the lines would come in another order";
    }
    if (effects & CWI_DOES_SUB_GROUPS) {
        return "it uses sub-groups, whose size may change with the kernel";
    }
    if ((effects & CWI_DOES_GLOBALS) || kernel->facts->unsplittable) {
        return kernel->facts->unsplittable ? kernel->facts->unsplittable
                                           : "it uses variables of its program";
    }
    const char *rounding = rounding_hindrance(&kernel->code->facts, &traits->text);
    if (rounding) {
        return rounding;
    }
    if (traits->is_collective && !traits->text.can_be_entry && !traits->text.hindrance) {
        return "it has barriers or local memory, and macros hide some of its definition";
    }
    return traits->hindrance ? traits->hindrance : traits->text.hindrance;
}

/* After a write a compiler reads an element again, but from a variable it takes the value that it
 * knows. And of several results in variables it drops one that is overwritten. Both change what
 * uses a loose product, and so whether that is contracted. */
static uint64_t must_stay_in_memory(const cwi_code_facts *facts, uint64_t writes)
{
    bool has_several_results = writes & (writes - 1);
    bool is_sensitive =
        facts->contraction != CWI_CONTRACTION_FIXED && (facts->late_reads || has_several_results);
    return facts->late_reads | (is_sensitive ? writes : 0);
}

static cwi_stage_traits find_traits(cwi_backend *backend, const cw_kernel *kernel)
{
    const cwi_code_facts *facts = &kernel->code->facts;
    if (facts->parameter_count == 0 || facts->parameter_count > CWI_MOST_MEMBER_PARAMETERS) {
        return (cwi_stage_traits){.hindrance = "it has no parameters, or more than 48"};
    }
    cwi_stage_traits traits = {
        .text = backend->functions->text_traits(backend, &(cwi_stage){kernel->facts, kernel->name}),
        .has_id_floats = facts->effects & CWI_DOES_ID_FLOATS,
        .array_bytes = facts->array_bytes,
        .is_collective = facts->effects & (CWI_DOES_BARRIER | CWI_DOES_LOCAL),
    };
    look_at_parameters(kernel->facts, &traits);
    for (size_t i = 0; i < facts->accesses.count; i++) {
        const cwi_access_facts *access = &facts->accesses.items[i];
        traits.reads |= access->reads ? bit_of(access->parameter) : 0;
        traits.writes |= access->writes ? bit_of(access->parameter) : 0;
    }
    traits.text.subscripted &= ~must_stay_in_memory(facts, traits.writes);
    traits.ignores_groups = !traits.is_collective && !(facts->effects & CWI_DOES_GROUPS) &&
                            !kernel->facts->required_local[0];
    traits.hindrance = hindrance_of(kernel, &traits);
    return traits;
}

const cwi_stage_traits *cwi_traits_of(cwi_backend *backend, const cwi_task *task)
{
    cwi_kernel_code *code = task->kernel->code;
    cwi_stage_traits *traits = atomic_load(&code->stage_traits);
    if (!traits && (traits = cwi_alloc(1, sizeof *traits))) {
        *traits = find_traits(backend, task->kernel);
        cwi_stage_traits *other = NULL;
        if (!atomic_compare_exchange_strong(&code->stage_traits, &other, traits)) {
            free(traits);
            traits = other;
        }
    }
    return traits;
}

const char *cwi_why_unfusable(const cwi_task *task, const cwi_stage_traits *traits)
{
    return task->rows ? "it reads between rows" : traits->hindrance;
}

static void add_region(cwi_usage *usage, const cwi_access *access)
{
    for (size_t i = 0; i < CWI_MIN(usage->region_count, CWI_MOST_REGIONS); i++) {
        const cwi_access *known = usage->regions[i];
        if (cwi_same_region(known, access)) {
            usage->regions[i] = known->mode == CW_READ ? access : known;
            return;
        }
    }
    if (usage->region_count++ < CWI_MOST_REGIONS) {
        usage->regions[usage->region_count - 1] = access;
    }
}

void cwi_usage_add(cwi_usage *usage, const cwi_usage *more)
{
    cwi_item_bytes_add(&usage->bytes, &more->bytes);
    for (size_t i = 0; i < CWI_MIN(more->region_count, CWI_MOST_REGIONS); i++) {
        add_region(usage, more->regions[i]);
    }
    usage->region_count += more->region_count > CWI_MOST_REGIONS;
    usage->launches += more->launches;
    usage->is_constant |= more->is_constant;
    usage->is_reduced |= more->is_reduced;
    usage->has_loose_reader |= more->has_loose_reader;
    usage->can_be_held &= more->can_be_held && usage->parameter->type == more->parameter->type &&
                          usage->parameter->width == more->parameter->width;
}

static bool follows_groups(const cwi_body *body, const cwi_access *access)
{
    const cwi_reach *axes =
        access->pattern == CWI_NONE ? NULL : body->patterns.items[access->pattern].axes;
    return axes && (axes[0].by_group || axes[1].by_group || axes[2].by_group);
}

static void add_argument(const cwi_draft *draft, const cwi_stage_traits *traits,
                         const cwi_item_bytes *bytes, size_t position, cwi_candidate *candidate)
{
    const cwi_body *body = draft->body;
    const cwi_task *task = draft->task;
    const cwi_access *access =
        &body->accesses.items[body->slots.items[task->first_slot + position].index];
    const cwi_access *past = cwi_task_accesses(body, task) + task->access_count;
    cwi_usage *own = &candidate->usages[candidate->usage_count];
    own->use = access->use;
    own->bytes = *bytes;
    own->parameter = &task->kernel->facts->parameters[position];
    own->position = position;
    own->launches = own->region_count = 0;
    own->is_constant = own->parameter->kind == CW_PARAMETER_CONSTANT;
    own->is_reduced = false;
    own->is_read = traits->reads & bit_of(position);
    own->has_loose_reader =
        own->is_read && task->kernel->code->facts.contraction != CWI_CONTRACTION_FIXED;
    own->can_be_held = traits->text.subscripted & bit_of(position);
    for (; access < past && access->position == position; access++) {
        own->is_reduced |= cwi_mode_reduces(access->mode);
        candidate->follows_groups |= follows_groups(body, access);
        if (cwi_box_volume(&access->box)) {
            add_region(own, access);
        }
    }
    for (cwi_usage *earlier = candidate->usages; earlier < own; earlier++) {
        if (earlier->use == own->use) {
            /* A compiler would learn that the two are equal, and share their products. */
            own->can_be_held &= !own->is_read || !earlier->is_read;
            earlier->is_read |= own->is_read;
            cwi_usage_add(earlier, own);
            return;
        }
    }
    own->launches = 1;
    candidate->usage_count++;
}

bool cwi_describe_candidate(cw_graph *graph, uint32_t index, const cwi_stage_traits *traits,
                            cwi_candidate *candidate)
{
    if (candidate->index == index) {
        return true;
    }
    cwi_draft draft = cwi_draft_of(graph, index);
    cwi_kernel_code *code = draft.task->kernel->code;
    candidate->usage_count = 0;
    candidate->follows_groups = false;
    pthread_mutex_lock(&code->lock);
    const cwi_derivation *answer = cwi_draft_recall(&draft);
    for (size_t i = 0; answer && i < draft.task->slot_count; i++) {
        if (draft.body->slots.items[draft.task->first_slot + i].kind == CW_ARG_DATA) {
            add_argument(&draft, traits, &answer->arguments[i].item_bytes, i, candidate);
        }
    }
    pthread_mutex_unlock(&code->lock);
    candidate->index = answer ? index : CWI_NONE;
    return answer != NULL;
}
