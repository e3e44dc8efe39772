/* Writes kernels that are rich in products which could be contracted with a sum, or shared. */
#include "fuse/formula.h"

#include "base/text.h"
#include "support/dice.h"

/* Most are of the two kinds that fuse: without branches, or with each product beside its sum. */
typedef enum style { STRAIGHT, TIGHT, FREE } style;

typedef struct writer {
    dice source;
    cwi_text text;
    const formula *kernel;
    size_t variables; /* in scope */
    size_t width;
    style style;
    bool restricts;
    bool has_barrier;
    bool overwrites; /* all of its first array, which it does not read */
    size_t result;   /* the pointer that is assigned to */
} writer;

static void write_expression(writer *own, size_t depth);

static size_t draw_pointer(writer *own)
{
    return roll_between(&own->source, own->overwrites, own->kernel->pointer_count - 1);
}

static void write_leaf(writer *own)
{
    static const char *const values[] = {"(real)a", "(real)b", "(real)0.37f", "(real)1.1f",
                                         "(real)1"};
    if (own->variables && roll_percent(&own->source, 55)) {
        cwi_text_print(&own->text, "t%zu", roll_below(&own->source, own->variables));
    } else if (roll_percent(&own->source, 70)) {
        cwi_text_print(&own->text, "p%zu[i]", draw_pointer(own));
    } else {
        cwi_text_add(&own->text, ROLL_ONE_OF(&own->source, values));
    }
}

/* In a form, @ is an expression, # the element that is assigned, and $ the first float of an
 * expression. */
static void write_form(writer *own, const char *form, size_t depth)
{
    for (; *form; form++) {
        if (*form == '@') {
            write_expression(own, depth);
        } else if (*form == '#') {
            cwi_text_print(&own->text, "p%zu[i]", own->result);
        } else if (*form == '$') {
            write_form(own, own->width > 1 ? "(@).x" : "@", depth);
        } else {
            cwi_text_add_bytes(&own->text, form, 1);
        }
    }
}

static const char *draw_form(writer *own)
{
    static const char *const loose[] = {"(@ * @)", "(@ * @)", "(@ + @)", "(@ - @)"};
    static const char *const tight[] = {"(@ * @ + @)", "(@ * @ - @ * @)", "(@ - @ * @)", "(@ * @)"};
    static const char *const straight[] = {"(@ / (fabs(@) + 1))",
                                           "sqrt(fabs(@))",
                                           "exp(-fabs(@))",
                                           "log(fabs(@))",
                                           "(real)dot(@, @)",
                                           "fmin(@, @)",
                                           "(-@)",
                                           "mad(@, @, @)",
                                           "mix(@, @, (real)0.3f)",
                                           "rsqrt(fabs(@))",
                                           "fma(@, @, @)",
                                           "clamp(@, (real)0.2f, (real)0.9f)",
                                           "(real)(i % 3 ? 0.37f : 0)"};
    static const char *const branching[] = {"sin(@)",
                                            "cos(@)",
                                            "tanh(@)",
                                            "pow(fabs(@), @)",
                                            "atan(@)",
                                            "erf(@)",
                                            "(real)length(@)",
                                            "($ > 0.4f ? @ : @)",
                                            "($ > 0.4f ? @ : @)",
                                            "(i % 3 ? @ : @)",
                                            "(@ * @ - (i % 3 ? @ : 0))"};
    if (roll_percent(&own->source, 15)) {
        return ROLL_ONE_OF(&own->source, straight);
    }
    if (roll_percent(&own->source, own->style == STRAIGHT ? 5 : 20)) {
        return ROLL_ONE_OF(&own->source, branching);
    }
    return own->style == TIGHT ? ROLL_ONE_OF(&own->source, tight)
                               : ROLL_ONE_OF(&own->source, loose);
}

static void write_expression(writer *own, size_t depth)
{
    if (depth == 0 || roll_percent(&own->source, 25)) {
        write_leaf(own);
    } else {
        write_form(own, draw_form(own), depth - 1);
    }
}

static void write_variable(writer *own)
{
    size_t number = own->variables;
    cwi_text_print(&own->text, "    real t%zu = ", number);
    write_form(own, roll_percent(&own->source, 50) ? "@ * @;\n" : "@;\n", 1);
    if (own->style != STRAIGHT && roll_percent(&own->source, 12)) {
        cwi_text_print(&own->text, "    for (int j = 0; j < n %% 7 + 2; j++) t%zu = t%zu * 0.4f + ",
                       number, number);
        write_form(own, "@;\n", 1);
    }
    own->variables++;
}

static void write_assignment(writer *own)
{
    static const char *const plain[] = {"    # = @;\n", "    # = @;\n", "    # += @ * @;\n",
                                        "    # *= @;\n"};
    static const char *const conditional[] = {"    if ($ > 0.4f) # = @;\n",
                                              "    if (i % 5) # = @; else # = @;\n",
                                              "    if ($ > 0.4f) # = @; else # = @;\n"};
    own->result = roll_percent(&own->source, 70) ? 0 : draw_pointer(own);
    write_form(own,
               own->style == STRAIGHT || roll_percent(&own->source, 40)
                   ? ROLL_ONE_OF(&own->source, plain)
                   : ROLL_ONE_OF(&own->source, conditional),
               roll_between(&own->source, 1, 2));
}

static void write_kernel(writer *own, size_t position, bool has_aliases)
{
    const char *qualifier = !has_aliases && own->restricts ? "restrict " : "";
    cwi_text_print(&own->text, "kernel void k%zu(", position);
    for (size_t i = 0; i < own->kernel->pointer_count; i++) {
        cwi_text_print(&own->text, "global real *%sp%zu, ", qualifier, i);
    }
    cwi_text_add(&own->text, "float a, float b, int n) {\n    int i = get_global_id(0);\n");
    if (!own->has_barrier && !own->overwrites && roll_percent(&own->source, 40)) {
        cwi_text_add(&own->text, "    if (i >= n) return;\n");
    }
    own->variables = 0;
    for (size_t left = roll_between(&own->source, 1, 3); left > 0; left--) {
        write_variable(own);
    }
    if (own->overwrites) {
        write_form(own, "    p0[i] = @;\n", 2);
    }
    size_t count = roll_percent(&own->source, 65) ? 1 : roll_between(&own->source, 2, 3);
    for (size_t done = own->overwrites; done < count; done++) {
        write_assignment(own);
    }
    cwi_text_add(&own->text, own->has_barrier ? "    barrier(CLK_GLOBAL_MEM_FENCE);\n}\n" : "}\n");
}

/* Most write a new array, so that no difference is lost. Returns whether it has an array twice. */
static bool draw_arrays(dice *source, formula *kernel, size_t position)
{
    bool has_aliases = roll_percent(source, 12);
    size_t first = position + MOST_POINTERS - 1 - (roll_percent(source, 25) && position);
    kernel->pointer_count = roll_between(source, 2, MOST_POINTERS);
    for (size_t i = 0; i < kernel->pointer_count; i++) {
        kernel->arrays[i] = first - (has_aliases ? roll_below(source, 2) : i);
    }
    return has_aliases;
}

formulas draw_formulas(uint64_t seed)
{
    static const char *const options[] = {"", "", "", "", "-cl-mad-enable", "-cl-finite-math-only"};
    writer own = {.source = {seed}};
    own.width = roll_percent(&own.source, 85) ? 1 : 4;
    own.restricts = roll_percent(&own.source, 20);
    formulas drawn = {.width = own.width};
    drawn.has_doubles = own.width == 1 && roll_percent(&own.source, 20);
    drawn.options = ROLL_ONE_OF(&own.source, options);
    drawn.count = roll_between(&own.source, 4, MOST_FORMULAS);
    cwi_text_print(&own.text, "typedef %s real;\n",
                   own.width > 1       ? "float4"
                   : drawn.has_doubles ? "double"
                                       : "float");
    for (size_t i = 0; i < drawn.count; i++) {
        own.kernel = &drawn.kernels[i];
        own.style = roll_percent(&own.source, 8) ? FREE : (style)roll_below(&own.source, 2);
        own.has_barrier = i + 1 == drawn.count && roll_percent(&own.source, 40);
        own.overwrites = roll_percent(&own.source, 50);
        write_kernel(&own, i, draw_arrays(&own.source, &drawn.kernels[i], i));
        bool is_temporary = own.overwrites && i + 1 < drawn.count && roll_percent(&own.source, 70);
        drawn.temporaries |= (unsigned)is_temporary << drawn.kernels[i].arrays[0];
    }
    drawn.source = cwi_text_finish(&own.text);
    return drawn;
}
