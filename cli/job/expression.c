/* The arithmetic inside $(...), by recursive descent. */
#include "job/expression.h"

#include "support/limit.h"
#include "support/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    scope *names;
    const char *text;
    const char *at;
    size_t depth;
} parser;

static bool read_sum(parser *from, number *value);

static bool refuse(const parser *from, const char *cause)
{
    return fail(from->names->trouble, OUTCOME_MISTAKE, "in $(%s): %s",
                phrase_of("%s", from->text).text, cause);
}

static bool expected(const parser *from, const char *what)
{
    return refuse(from, *from->at ? phrase_of("expected %s at \"%.20s\"", what, from->at).text
                                  : phrase_of("expected %s at the end", what).text);
}

/* Takes the next character if it is one of `symbols`, and returns it; else 0. */
static char take(parser *from, const char *symbols)
{
    from->at += strspn(from->at, " \t\n");
    if (*from->at == '\0' || !strchr(symbols, *from->at)) {
        return 0;
    }
    return *from->at++;
}

static number integer_number(int64_t integer)
{
    return (number){.is_integer = true, .integer = integer, .real = (double)integer};
}

static bool apply_to_integers(char operation, int64_t a, int64_t b, int64_t *result)
{
    if (operation == '+') {
        return !__builtin_add_overflow(a, b, result);
    }
    if (operation == '-') {
        return !__builtin_sub_overflow(a, b, result);
    }
    if (operation == '*') {
        return !__builtin_mul_overflow(a, b, result);
    }
    if (b == -1) {
        return !__builtin_mul_overflow(a, operation == '/' ? -1 : 0, result);
    }
    bool rounds_up = a % b != 0 && (a < 0) != (b < 0);
    *result = operation == '/' ? a / b - rounds_up : a % b + (rounds_up ? b : 0);
    return true;
}

static double apply_to_reals(char operation, double a, double b)
{
    switch (operation) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return a / b;
    default:
        return fmod(a, b) + (fmod(a, b) != 0 && (a < 0) != (b < 0) ? b : 0);
    }
}

static bool apply(const parser *from, char operation, number *left, const number *right)
{
    if ((operation == '/' || operation == '%') &&
        (right->is_integer ? right->integer == 0 : right->real == 0)) {
        return refuse(from, "division by zero");
    }
    bool drops_remainder = left->drops_remainder || right->drops_remainder;
    if (!left->is_integer || !right->is_integer) {
        *left = (number){.real = apply_to_reals(operation, left->real, right->real),
                         .drops_remainder = drops_remainder};
        return isfinite(left->real) || refuse(from, "the result overflows");
    }
    int64_t result = 0;
    if (!apply_to_integers(operation, left->integer, right->integer, &result)) {
        return refuse(from, "the result overflows 64 bits");
    }
    drops_remainder |=
        operation == '/' && right->integer != -1 && left->integer % right->integer != 0;
    *left = integer_number(result);
    left->drops_remainder = drops_remainder;
    return true;
}

static bool raise_to(const parser *from, number *value, const number *exponent)
{
    if (!value->is_integer || !exponent->is_integer || exponent->integer < 0) {
        *value = (number){.real = pow(value->real, exponent->real)};
        return isfinite(value->real) || refuse(from, "the power overflows, or is no real number");
    }
    number base = *value;
    *value = integer_number(1);
    bool valid = true;
    for (int64_t left = exponent->integer; valid && left > 0; left /= 2) {
        number factor = base;
        valid = (left % 2 == 0 || apply(from, '*', value, &factor)) &&
                (left == 1 || apply(from, '*', &base, &factor));
    }
    return valid;
}

static bool call_with_two(const parser *from, const char *name, number *value, const number *other)
{
    bool drops_remainder = value->drops_remainder || other->drops_remainder;
    bool is_min = strcmp(name, "min") == 0;
    bool valid = true;
    if (strcmp(name, "pow") == 0) {
        valid = raise_to(from, value, other);
    } else if (value->is_integer && other->is_integer) {
        *value = (other->integer < value->integer) == is_min ? *other : *value;
    } else {
        *value =
            (number){.real = (other->real < value->real) == is_min ? other->real : value->real};
    }
    value->drops_remainder = drops_remainder;
    return valid;
}

static bool call_with_one(const parser *from, const char *name, number *value)
{
    if (strcmp(name, "sqrt") == 0) {
        *value = (number){.real = sqrt(value->real), .drops_remainder = value->drops_remainder};
        return !isnan(value->real) || refuse(from, "a negative number has no square root");
    }
    bool is_floor = strcmp(name, "floor") == 0;
    if (value->is_integer && value->drops_remainder && !is_floor) {
        warn_once(
            from->text,
            "clweave: warning: in $(%s): the division of integers has rounded down before %s; "
            "write one of them as a real, such as 2.0",
            phrase_of("%s", from->text).text, name);
    }
    value->drops_remainder = false;
    if (!value->is_integer) {
        value->real = is_floor                    ? floor(value->real)
                      : strcmp(name, "ceil") == 0 ? ceil(value->real)
                                                  : round(value->real);
    }
    return number_make_integer(value) || refuse(from, "the result overflows 64 bits");
}

static bool read_call(parser *from, const char *name, number *value)
{
    static const struct {
        const char *name;
        bool takes_two;
    } functions[] = {{"min", true},    {"max", true},   {"pow", true},   {"sqrt", false},
                     {"floor", false}, {"ceil", false}, {"round", false}};
    size_t found = 0;
    while (found < COUNT_OF(functions) && strcmp(name, functions[found].name) != 0) {
        found++;
    }
    if (found == COUNT_OF(functions)) {
        return refuse(from, phrase_of("there is no function \"%.40s\", only min, max, pow, sqrt, "
                                      "floor, ceil and round",
                                      name)
                                .text);
    }
    bool takes_two = functions[found].takes_two;
    number other = {0};
    return read_sum(from, value) &&
           (!takes_two ||
            ((take(from, ";") || expected(from, phrase_of("\";\", as in %s(a; b),", name).text)) &&
             read_sum(from, &other))) &&
           (take(from, ")") || expected(from, "\")\"")) &&
           (takes_two ? call_with_two(from, name, value, &other)
                      : call_with_one(from, name, value));
}

static bool read_size(parser *from, const char *name, number *value)
{
    if (name_length(from->at) != 1 || !strchr("xyz", *from->at)) {
        return expected(from, "x, y or z");
    }
    size_t axis = (size_t)(*from->at++ - 'x');
    cw_size size;
    if (!from->names->size_of) {
        return refuse(from, "the size of data is not known yet here");
    }
    if (!from->names->size_of(from->names, name, &size)) {
        return false;
    }
    *value = integer_number((int64_t)(const size_t[]){size.x, size.y, size.z}[axis]);
    return true;
}

static bool read_named(parser *from, number *value)
{
    size_t length = name_length(from->at);
    const char *name = arena_keep(&from->names->scratch, strndup(from->at, length));
    from->at += length;
    if (*from->at == '.') {
        from->at++;
        return read_size(from, name, value);
    }
    if (take(from, "(")) {
        return read_call(from, name, value);
    }
    const variable *found = scope_use(from->names, name);
    if (found &&
        (!number_parse(found->value.text, value) || value->overflows || !isfinite(value->real))) {
        return refuse(from, phrase_of("%.40s is \"%.40s\", which is not a number that fits 64 bits",
                                      name, found->value.text)
                                .text);
    }
    if (found) {
        value->drops_remainder = found->value.drops_remainder;
    }
    return found != NULL;
}

static bool read_operand(parser *from, number *value)
{
    if (take(from, "(")) {
        return read_sum(from, value) && (take(from, ")") || expected(from, "an operator or \")\""));
    }
    if (name_length(from->at)) {
        return read_named(from, value);
    }
    const char *end = number_scan(from->at, value);
    if (!end) {
        return expected(from, *from->at == '$' ? "a name without $(...)" : "a number or a name");
    }
    from->at = end;
    return !value->overflows || refuse(from, "a number overflows 64 bits");
}

static bool read_factor(parser *from, number *value)
{
    if (from->depth > LIMIT_EXPRESSION_DEPTH) {
        return refuse(
            from,
            phrase_of("it nests too deeply; the limit is %d levels", LIMIT_EXPRESSION_DEPTH).text);
    }
    from->depth++;
    char sign = take(from, "+-");
    bool valid = sign ? read_factor(from, value) : read_operand(from, value);
    from->depth--;
    number minus_one = integer_number(-1);
    return valid && (sign != '-' || apply(from, '*', value, &minus_one));
}

static bool read_chain(parser *from, const char *operations,
                       bool (*read_part)(parser *from, number *value), number *value)
{
    bool valid = read_part(from, value);
    while (valid) {
        char operation = take(from, operations);
        if (!operation) {
            break;
        }
        number right;
        valid = read_part(from, &right) && apply(from, operation, value, &right);
    }
    return valid;
}

static bool read_product(parser *from, number *value)
{
    return read_chain(from, "*/%", read_factor, value);
}

static bool read_sum(parser *from, number *value)
{
    return read_chain(from, "+-", read_product, value);
}

bool expression_evaluate(scope *names, const char *text, number *value)
{
    parser from = {.names = names, .text = text, .at = text};
    return read_sum(&from, value) && (*from.at == '\0' || expected(&from, "an operator"));
}

char *expression_format(const number *value)
{
    if (value->is_integer) {
        return text_format("%" PRId64, value->integer);
    }
    phrase real = phrase_of("%.15g", value->real);
    if (strtod(real.text, NULL) != value->real) {
        real = phrase_of("%.16g", value->real);
    }
    if (strtod(real.text, NULL) != value->real) {
        real = phrase_of("%.17g", value->real);
    }
    return text_format("%s%s", real.text, strpbrk(real.text, ".e") ? "" : ".0");
}
