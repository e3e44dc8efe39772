/* Launches the kernels of regions.cl as its comments say, and compares what is derived with them.
 *
 *   //> NAME RANGE [by LOCAL] [from OFFSET]: ARGUMENT...   a number, @SIZE[*CHANNELS] for data,
 *                                                          =POSITION for data again, or null
 *   //= TEXT    for each data argument, then "splits along xy", "whole: WORDS" or "refused: WORDS"
 */
#include "meaning/runtime.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 12 };

typedef struct example {
    char title[256];
    cw_graph *graph;
    const cw_task_plan *plan;
    size_t position;
} example;

static cw_size size_from(char **at)
{
    size_t extent[3] = {0};
    size_t rank = 0;
    do {
        extent[rank++] = strtoul(*at + 1, at, 10);
    } while (**at == 'x');
    return (cw_size){rank, extent[0], extent[1], extent[2]};
}

static cw_arg argument_from(cw_runtime *runtime, const cw_parameter *parameter, char *word,
                            const cw_arg *earlier, int32_t *numbers)
{
    if (*word == '=' || *word == 'n') {
        return *word == '=' ? earlier[strtoul(word + 1, NULL, 10)] : cw_null();
    }
    if (*word == '@') {
        cw_size size = size_from(&word);
        bool is_image = parameter->kind >= CW_PARAMETER_IMAGE2D;
        bool is_record = !is_image && parameter->type == CW_RECORD;
        return cw_use(cw_data_create(
            runtime, cw_data_params(.name = parameter->name, .size = size,
                                    .type = is_image ? CW_F32 : parameter->type,
                                    .record_bytes = is_record ? parameter->bytes : 0,
                                    .channels = *word ? strtoul(word + 1, NULL, 10) : 0)));
    }
    size_t count = 0;
    for (word--; count == 0 || *word == ','; count++) {
        numbers[count] = (int32_t)strtol(word + 1, &word, 10);
    }
    return parameter->type == CW_RECORD ? cw_record(numbers, count * sizeof *numbers)
                                        : cw_vector(parameter->type, count, numbers);
}

static void launch(cw_runtime *runtime, cw_program *program, char *line, example *now)
{
    *now = (example){.graph = cw_graph_create(runtime)};
    (void)snprintf(now->title, sizeof now->title, "%s", line);
    char *at = strchr(line, ' ');
    *at = '\0';
    cw_task_params params = {
        .struct_size = sizeof params,
        .kernel = cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = line)),
        .range = size_from(&at)};
    assert_outcome(cw_kernel_status(params.kernel), CW_OK, cw_kernel_error(params.kernel), "");
    while (*at == ' ') {
        cw_size *size = at[1] == 'b' ? &params.local : &params.offset;
        at = strchr(at + 1, ' ');
        *size = size_from(&at);
    }
    params.round_up = params.local.rank != 0;
    cw_arg args[MOST_ARGUMENTS];
    int32_t numbers[MOST_ARGUMENTS][4];
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(at + 1, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        args[count] = argument_from(runtime, cw_kernel_parameter(params.kernel, count), word, args,
                                    numbers[count]);
        count++;
    }
    params.args = cw_args_of(args, count);
    now->plan = cw_graph_explain(now->graph, cw_graph_add_kernel(now->graph, &params));
}

static void next_finding(example *now, char *found, size_t size)
{
    const cw_task_plan *plan = now->plan;
    while (plan && now->position < plan->argument_count && !*plan->arguments[now->position]->text) {
        now->position++;
    }
    if (!plan) {
        (void)snprintf(found, size, "refused: %s", cw_graph_error(now->graph));
    } else if (now->position < plan->argument_count) {
        (void)snprintf(found, size, "%s", plan->arguments[now->position++]->text);
    } else if (plan->split_axes) {
        (void)snprintf(found, size, "splits along %s%s%s", plan->split_axes & 1 ? "x" : "",
                       plan->split_axes & 2 ? "y" : "", plan->split_axes & 4 ? "z" : "");
    } else {
        (void)snprintf(found, size, "whole: %s", plan->why_whole);
    }
}

static bool is_as_expected(example *now, const char *expected)
{
    char found[1024];
    next_finding(now, found, sizeof found);
    const char *words = *expected == '{' ? NULL : strstr(expected, ": ");
    bool is_right =
        words ? *found == *expected && strstr(found, words + 2) : strcmp(found, expected) == 0;
    if (!is_right) {
        print_error("%s\n  expected %s\n  found    %s\n", now->title, expected, found);
    }
    return is_right;
}

static void check_examples(const char *options)
{
    cw_runtime *runtime = open_two(0);
    cw_program *program =
        cw_program_create(runtime, cw_program_params(.file = "regions.cl", .options = options));
    assert_outcome(cw_program_status(program), CW_OK, cw_program_error(program), "");
    FILE *file = fopen("regions.cl", "r");
    assert_non_null(file);
    example now = {0};
    size_t checked = 0;
    size_t wrong = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "//> ", 4) == 0) {
            launch(runtime, program, line + 4, &now);
        } else if (strncmp(line, "//= ", 4) == 0) {
            checked++;
            wrong += !is_as_expected(&now, line + 4);
        }
    }
    (void)fclose(file);
    assert_ok(cw_runtime_destroy(runtime));
    assert_true(checked > 120);
    assert_int_equal(wrong, 0);
}

TEST(the_regions_of_usual_kernels_are_derived)
{
    check_examples("");
}

TEST(they_are_the_same_in_opencl_c_1_2_with_fast_arithmetic)
{
    check_examples("-cl-std=CL1.2 -cl-fast-relaxed-math");
}
