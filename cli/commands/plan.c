/* `clweave plan`: checks and describes a job, draws it, and predicts its run. */
#include "commands/commands.h"
#include "commands/plan_fusion.h"
#include "items/overwrites.h"
#include "run/predict.h"
#include "run/unroll.h"

static void print_data(const item *subject)
{
    puts(subject->array_count ? "data" : "no data");
    for (size_t i = 0; i < subject->array_count; i++) {
        const array *data = &subject->arrays[i];
        const char *input = data->input.path;
        const char *output = data->output.path;
        print_line(stdout, "  %s: %s, %s%s%s%s%s%s", data->name, shape_phrase(&data->layout).text,
                   bytes_phrase(shape_bytes(&data->layout)).text, data->is_shared ? ", shared" : "",
                   input ? ", from " : "", input ? input : "", output ? ", to " : "",
                   output ? output : "");
    }
}

static void print_results(const result_plan *results)
{
    static const char *const ways[] = {"sum", "minimum", "maximum", "mean", "stack"};
    if (result_plan_first_path(results)) {
        puts("across items");
    }
    if (results->table) {
        print_line(stdout, "  the table, to %s", results->table);
    }
    for (size_t i = 0; i < results->array_count; i++) {
        const combined_array *combined = &results->arrays[i];
        print_line(stdout, "  the %s of %s: %s, to %s", ways[combined->how], combined->name,
                   shape_phrase(&combined->saved.layout).text, combined->file.path);
    }
}

static void print_job(session *all, item *subject, const program_set *programs,
                      const fusion_plan *fusion)
{
    size_t devices = cw_runtime_device_count(all->runtime);
    print_line(stdout, "%s is valid: %zu item%s, on %zu device%s", all->work.path, all->items.count,
               plural(all->items.count), devices, plural(devices));
    if (subject->title) {
        print_line(stdout, "for the item %s:", subject->title);
    }
    print_data(subject);
    puts(node_count(all->work.tasks) ? "tasks" : "no tasks");
    unroll_rehearse(all, subject, programs, stdout);
    plan_fusion_print(fusion);
    print_results(&all->results);
}

static json_t *job_as_json(const session *all, const item *subject, const fusion_plan *fusion)
{
    json_t *list = allocated(json_array());
    for (size_t i = 0; i < subject->array_count; i++) {
        const array *data = &subject->arrays[i];
        const cw_size size = data->layout.size;
        json_t *extents =
            json_pack("[III]", (json_int_t)size.x, (json_int_t)size.y, (json_int_t)size.z);
        while (json_array_size(extents) > size.rank) {
            json_array_remove(extents, size.rank);
        }
        json_array_append_new(list, json_pack("{ss ss so sI sI sb}", "name", data->name, "type",
                                              cw_type_name(data->layout.type), "size", extents,
                                              "channels", (json_int_t)data->layout.channels,
                                              "bytes", (json_int_t)shape_bytes(&data->layout),
                                              "shared", data->is_shared));
    }
    return allocated(json_pack("{si sI so so}", "version", 1, "items", (json_int_t)all->items.count,
                               "data", list, "fusion", plan_fusion_json(fusion)));
}

static void print_prediction(const prediction *result, const json_t *devices, size_t copies)
{
    printf("\nprediction for %zu cop%s of the chosen devices, from a simulation; nothing was run\n",
           copies, copies == 1 ? "y" : "ies");
    stats_print_devices(stdout, devices, result->seconds);
    printf("predicted time: %s, without building kernels or reading and writing files\n",
           seconds_phrase(result->seconds).text);
    if (result->scale > 1) {
        printf("The first %zu items were simulated, and the figures scaled up.\n", result->items);
    }
    if (result->has_until) {
        puts("Each loop with `until` was taken to make all its passes.");
    }
    if (result->guessed_launches) {
        printf("The times of %zu launches are guesses: run the job once, so that its kernels are "
               "timed.\n",
               result->guessed_launches);
    }
}

/* Adds to `json`, or else prints. */
static bool add_prediction(session *all, size_t copies, json_t *json, problem *trouble)
{
    prediction result;
    if (!predict(all, &result, trouble)) {
        return false;
    }
    json_t *devices = stats_of_devices(all->runtime, result.scale);
    if (json) {
        json_object_set_new(json, "prediction",
                            json_pack("{sI sf sI sO}", "copies", (json_int_t)copies, "seconds",
                                      result.seconds, "guessed_launches",
                                      (json_int_t)result.guessed_launches, "devices", devices));
    } else {
        print_prediction(&result, devices, copies);
    }
    json_decref(devices);
    return true;
}

/* If no item passed the rehearsal, the first one says why. */
static outcome describe(session *all, const options *given)
{
    item subject;
    program_set programs;
    json_t *json = NULL;
    bool has_sample = all->sample < all->items.count;
    bool valid = session_open_item(all, has_sample ? all->sample : 0, &subject, &programs);
    if (valid && !has_sample) {
        unroll_rehearse(all, &subject, &programs, NULL);
        valid = subject.trouble.outcome == OUTCOME_DONE;
    }
    fusion_plan fusion = {0};
    valid = valid && fusion_find(all, &subject, &programs, &fusion);
    if (valid && given->wants_json) {
        json = job_as_json(all, &subject, &fusion);
    } else if (valid) {
        print_job(all, &subject, &programs, &fusion);
    }
    size_t copies = given->runtime.simulate;
    if (valid && (!given->dot || unroll_draw(all, &subject, &programs, given->dot)) &&
        (!copies || add_prediction(all, copies, json, &subject.trouble)) && json) {
        write_json(stdout, json, NULL);
    }
    if (valid && copies && !json && fusion.group_count) {
        puts("No launches were taken to be fused, so the run may be quicker.");
    }
    fusion_clear(&fusion);
    json_decref(json);
    outcome result = problem_report(&subject.trouble);
    item_close(&subject);
    return result;
}

outcome command_plan(const options *given)
{
    problem trouble = {0};
    option_file dot = {"--dot", given->dot, false};
    session all;
    bool valid = session_open(&all, given->file, given->overrides, &trouble) &&
                 check_overwrites(&all.work, &all.items, &dot, 1, &trouble) &&
                 open_devices(given, chosen_devices(given), &all.runtime, &trouble) &&
                 session_prepare(&all, &trouble);
    outcome result = valid ? describe(&all, given) : problem_report(&trouble);
    if (all.runtime) {
        cw_runtime_destroy(all.runtime);
    }
    session_close(&all);
    return result;
}
