/* Generated kernels give the same bits fused and unfused. It is NVIDIA's compiler that tries this
 * hardest, as it contracts across statements.
 *
 * CLWEAVE_TEST_SEEDS=FIRST,COUNT runs other seeds. */
#include "fuse/formula.h"
#include "fuse/rig.h"

#include "base/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FLOATS = 4 * ITEMS, SEEDS_A_RUNTIME = 20 };

typedef struct contents {
    union {
        float floats[MOST_FLOATS];
        double doubles[ITEMS];
    } arrays[FORMULA_ARRAYS];
} contents;

static void run_formulas(const rig *with, const formulas *drawn, contents *result)
{
    cw_data *arrays[FORMULA_ARRAYS];
    for (size_t i = 0; i < FORMULA_ARRAYS; i++) {
        arrays[i] = new_array(with, drawn->has_doubles ? CW_F64 : CW_F32,
                              cw_size1(ITEMS * drawn->width), i + 1);
    }
    cw_program *program = cw_program_create(
        with->runtime, cw_program_params(.source = drawn->source, .options = drawn->options));
    cw_graph *graph = cw_graph_create(with->runtime);
    for (size_t i = 0; i < drawn->count; i++) {
        cw_arg args[MOST_POINTERS + 3];
        size_t count = 0;
        for (; count < drawn->kernels[i].pointer_count; count++) {
            args[count] = cw_use(arrays[drawn->kernels[i].arrays[count]]);
        }
        args[count++] = cw_f32(0.73F);
        args[count++] = cw_f32(1.19F);
        args[count++] = cw_i32(ITEMS - 3);
        cw_kernel *kernel = cw_kernel_create(
            with->runtime,
            cw_kernel_params(.program = program, .name = cwi_phrase_of("k%zu", i).text));
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(ITEMS),
                                                  .local = cw_size1(GROUP),
                                                  .args = cw_args_of(args, count)));
        cw_kernel_release(kernel);
    }
    for (size_t i = 0; i < FORMULA_ARRAYS; i++) {
        if (drawn->temporaries >> i & 1) {
            cw_data_release(arrays[i]);
            arrays[i] = NULL;
        }
    }
    assert_runs(graph);
    memset(result, 0, sizeof *result);
    for (size_t i = 0; i < FORMULA_ARRAYS; i++) {
        assert_ok(arrays[i] ? cw_data_read(arrays[i], cw_box_all(), &result->arrays[i]) : CW_OK);
        cw_data_release(arrays[i]);
    }
    cw_graph_release(graph);
    cw_program_release(program);
}

static void print_formulas(const formulas *drawn)
{
    printf("options \"%s\", temporaries %#x\n%s", drawn->options, drawn->temporaries,
           drawn->source);
    for (size_t i = 0; i < drawn->count; i++) {
        printf("k%zu on", i);
        for (size_t j = 0; j < drawn->kernels[i].pointer_count; j++) {
            printf(" %zu", drawn->kernels[i].arrays[j]);
        }
        printf("\n");
    }
}

static double value_at(const contents *all, const formulas *drawn, size_t array, size_t at)
{
    return drawn->has_doubles ? all->arrays[array].doubles[at] : all->arrays[array].floats[at];
}

/* No compiler keeps to one order of operands, which decides the bits of a NaN. */
static bool are_same(const contents *expected, const contents *found, const formulas *drawn,
                     uint64_t seed)
{
    for (size_t array = 0; array < FORMULA_ARRAYS; array++) {
        for (size_t i = 0; i < ITEMS * drawn->width; i++) {
            double a = value_at(expected, drawn, array, i);
            double b = value_at(found, drawn, array, i);
            if ((a != b || signbit(a) != signbit(b)) && !(isnan(a) && isnan(b))) {
                printf("seed %llu: array %zu has %a at %zu, and unfused %a\n",
                       (unsigned long long)seed, array, b, i, a);
                print_formulas(drawn);
                return false;
            }
        }
    }
    return true;
}

TEST(generated_kernels_round_alike)
{
    static contents expected;
    static contents found;
    seeds chosen = choose_seeds(1, 4);
    size_t differing = 0;
    cw_device_stats total = {0};
    for (uint64_t done = 0; done < chosen.count;) {
        rig plain = open_bare_rig((cw_runtime_params){.no_fuse = true});
        rig eager = open_bare_rig((cw_runtime_params){.eager_fuse = true});
        do {
            formulas drawn = draw_formulas(chosen.first + done);
            run_formulas(&plain, &drawn, &expected);
            run_formulas(&eager, &drawn, &found);
            differing += !are_same(&expected, &found, &drawn, chosen.first + done);
            free(drawn.source);
        } while (++done < chosen.count && done % SEEDS_A_RUNTIME);
        total.launches += totals_of(eager.runtime).launches;
        total.fused_launches += totals_of(eager.runtime).fused_launches;
        cw_runtime_destroy(plain.runtime);
        cw_runtime_destroy(eager.runtime);
    }
    print_message("fused: %llu of %llu launches\n", (unsigned long long)total.fused_launches,
                  (unsigned long long)total.launches);
    assert_int_equal(differing, 0);
    assert_true(chosen.are_asked_for || total.fused_launches > total.launches / 4);
}
