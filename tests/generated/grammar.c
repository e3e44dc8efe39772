/* Writes a kernel from the rules in grammar/, whose form is described in README.md. */
#include "generated/grammar.h"

#include "generated/fatal.h"
#include "support/dice.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_RULES = 256, MOST_CHOICES = 2048, DEEPEST = 16, LONGEST_KERNEL = 1 << 15 };

/* A bit for each digit and small letter. */
typedef uint64_t tags;

typedef struct choice {
    size_t weight;
    tags needed;
    tags barred;
    const char *text;
} choice;

typedef struct rule {
    const char *name;
    const choice *choices;
    size_t choice_count;
} rule;

static struct {
    rule rules[MOST_RULES];
    size_t rule_count;
    choice choices[MOST_CHOICES];
    size_t choice_count;
} grammar;

typedef struct writer {
    uint64_t seed;
    dice dice;
    char text[LONGEST_KERNEL];
    size_t length;
    struct {
        bool is_set;
        size_t start;
        size_t length;
    } kept[MOST_RULES]; /* what each rule with a capital was expanded to */
} writer;

static tags tag_of(char name)
{
    return (tags)1 << (isdigit((unsigned char)name) ? name - '0' : name - 'a' + 10);
}

static choice read_choice(char *line)
{
    choice read = {.weight = strtoul(line, &line, 10)};
    line += strspn(line, " ");
    if (*line == '[') {
        for (line++; *line != ']'; line++) {
            if (*line != '!') {
                *(line[-1] == '!' ? &read.barred : &read.needed) |= tag_of(*line);
            }
        }
        line++;
    }
    read.text = line + strspn(line, " ");
    return read;
}

void add_rules(char *text)
{
    for (char *at = strstr(text, "\n        "); at; at = strstr(at, "\n        ")) {
        *at = ' ';
    }
    for (char *line = strsep(&text, "\n"); line; line = strsep(&text, "\n")) {
        if (grammar.rule_count == MOST_RULES || grammar.choice_count == MOST_CHOICES) {
            FATAL("the grammar is too large");
        }
        if (isalpha((unsigned char)line[0])) {
            line[strcspn(line, ":")] = '\0';
            grammar.rules[grammar.rule_count++] =
                (rule){line, &grammar.choices[grammar.choice_count], 0};
        } else if (line[0] == ' ' && grammar.rule_count) {
            grammar.choices[grammar.choice_count++] = read_choice(line);
            grammar.rules[grammar.rule_count - 1].choice_count++;
        }
    }
}

static size_t find_rule(const char *name, size_t length)
{
    for (size_t i = 0; i < grammar.rule_count; i++) {
        if (strncmp(grammar.rules[i].name, name, length) == 0 && !grammar.rules[i].name[length]) {
            return i;
        }
    }
    FATAL("the grammar has no rule \"%.*s\"", (int)length, name);
}

/* Deep down it is always the first that is allowed, so that the text ends. */
static const choice *pick(writer *out, const rule *from, tags set, size_t depth)
{
    const choice *picked = NULL;
    size_t total = 0;
    for (size_t i = 0; i < from->choice_count && !(picked && depth > DEEPEST); i++) {
        const choice *one = &from->choices[i];
        if ((set & one->needed) == one->needed && !(set & one->barred)) {
            total += one->weight;
            picked = roll_below(&out->dice, total) < one->weight ? one : picked;
        }
    }
    if (!picked) {
        FATAL("seed %" PRIu64 ": no choice of \"%s\" is allowed", out->seed, from->name);
    }
    return picked;
}

static void append(writer *out, const char *text, size_t length)
{
    if (out->length + length >= LONGEST_KERNEL) {
        FATAL("seed %" PRIu64 ": the kernel is too long", out->seed);
    }
    memcpy(&out->text[out->length], text, length);
    out->length += length;
}

static const char *next_counter(tags set)
{
    return !(set & tag_of('i')) ? "i" : !(set & tag_of('j')) ? "j" : "l";
}

static void expand(writer *out, const char *text, tags set, size_t depth);

/* From after the dollar sign. Returns what follows the rule's name and tags. */
static const char *expand_rule(writer *out, const char *at, tags set, size_t depth)
{
    size_t length = 0;
    while (isalpha((unsigned char)at[length]) || at[length] == '_') {
        length++;
    }
    size_t index = find_rule(at, length);
    bool is_kept = isupper((unsigned char)at[0]);
    for (at += length;
         (*at == '+' || *at == '-') && (isalnum((unsigned char)at[1]) || at[1] == '@'); at += 2) {
        tags changed = tag_of(*(at[1] == '@' ? next_counter(set) : &at[1]));
        set = *at == '+' ? set | changed : set & ~changed;
    }
    if (out->kept[index].is_set) {
        append(out, &out->text[out->kept[index].start], out->kept[index].length);
        return at;
    }
    size_t start = out->length;
    expand(out, pick(out, &grammar.rules[index], set, depth)->text, set, depth + 1);
    out->kept[index].is_set = is_kept;
    out->kept[index].start = start;
    out->kept[index].length = out->length - start;
    return at;
}

static void expand(writer *out, const char *text, tags set, size_t depth)
{
    for (const char *at = text; *at;) {
        char letter = *at++;
        if (letter == '$') {
            at = expand_rule(out, at, set, depth);
        } else if (letter == '@') {
            append(out, next_counter(set), 1);
        } else if (letter == '#') {
            char digits[24];
            append(out, digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64, out->seed));
        } else {
            append(out, &letter, 1);
        }
    }
}

/* One statement a line, for the reader of a failure. */
static void lay_out(const char *text, FILE *to)
{
    int indent = 0;
    int parentheses = 0;
    bool in_list = false;
    char last = '\n';
    char last_sign = '\n';
    for (const char *at = text; *at; at++) {
        if (*at == ' ' && (last == ' ' || last == '\n')) {
            continue;
        }
        in_list |= *at == '{' && last_sign == '=';
        indent -= *at == '}' && !in_list;
        fprintf(to, "%*s%c", last == '\n' ? 4 * indent : 0, "", *at);
        indent += *at == '{' && !in_list;
        parentheses += (*at == '(') - (*at == ')');
        bool ends = (strchr("{};", *at) && !parentheses && !in_list) || (*at == '/' && last == '*');
        in_list &= *at != '}';
        last = *(ends ? "\n" : at);
        last_sign = *(*at == ' ' ? &last_sign : at);
        fputs(ends ? "\n" : "", to);
    }
}

char *generate_kernel(uint64_t seed)
{
    static writer out;
    memset(&out, 0, sizeof out);
    out.seed = seed;
    out.dice = (dice){seed};
    out.dice.state = roll(&out.dice);
    expand(&out, "$start", 0, 0);

    char *source = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&source, &length);
    if (!to) {
        FATAL("out of memory");
    }
    lay_out(out.text, to);
    fclose(to);
    return source;
}
