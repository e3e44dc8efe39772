/* Fuzzes $(...) and the conversion of numbers. A result must read back as the same number. */
#include "fuzz.h"

#include "common/kinds.h"
#include "job/expression.h"

static bool size_of(scope *names, const char *name, cw_size *size)
{
    *size = cw_size2(640, 480);
    return strcmp(name, "u") == 0 || fail(names->trouble, OUTCOME_MISTAKE, "no such data");
}

static void check_result(const number *value)
{
    char *text = expression_format(value);
    number again;
    REQUIRE(number_parse(text, &again) && !again.overflows);
    REQUIRE(again.is_integer == value->is_integer && again.real == value->real);
    REQUIRE(!value->is_integer || again.integer == value->integer);
    free(text);
}

/* An integer is stored exactly, or refused. */
static void check_conversions(const char *text)
{
    for (cw_type type = CW_I8; type <= CW_F64; type++) {
        problem trouble = {0};
        uint64_t stored = 0;
        number value;
        if (number_store(text, type, &stored, &trouble) && !cwi_is_float(type)) {
            REQUIRE(number_parse(text, &value) && number_load(type, &stored) == value.real);
        }
        problem_clear(&trouble);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = as_text(bytes, size);
    variable word = {.name = "word", .value.text = "$(n)"};
    variable real = {.name = "r", .value.text = "-0.5", .outer = &word};
    variable integer = {.name = "n", .value.text = "7", .outer = &real};
    problem trouble = {0};
    scope names = {.variables = &integer, .size_of = size_of, .trouble = &trouble};

    number value;
    if (expression_evaluate(&names, text, &value)) {
        check_result(&value);
    }
    problem_clear(&trouble);
    expansion result;
    REQUIRE(scope_expand(&names, text, NULL, &result) == (trouble.outcome == OUTCOME_DONE));
    check_conversions(text);

    problem_clear(&trouble);
    arena_clear(&names.scratch);
    free(text);
    return 0;
}
