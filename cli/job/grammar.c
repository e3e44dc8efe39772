/* The keys that a job may have, and the kind of value that each takes. cli/job.schema.json says the
 * same to editors. */
#include "job/grammar.h"

#include "files/shape.h"
#include "support/nearest.h"

#include <string.h>

enum { TEXT = NODE_TEXT, LIST = NODE_LIST, MAP = NODE_MAP, EMPTY = NODE_NULL, REQUIRED = 16 };

typedef bool (*checker)(const node *value, problem *trouble);

typedef struct key {
    const char *name;
    unsigned takes;
    checker check_each; /* for each item or entry; NULL if they are single values */
} key;

/* One kind of mapping. Where there are several, the first key tells them apart. */
typedef struct form {
    const char *what;
    key keys[18];
} form;

static bool check_task(const node *task, problem *trouble);

static const char *kinds_phrase(unsigned kinds)
{
    static const char *const phrases[] = {"nothing",
                                          "a single value",
                                          "a list",
                                          "a value or a list",
                                          "a mapping",
                                          "a value or a mapping",
                                          "a list or a mapping",
                                          "a value, a list or a mapping"};
    return phrases[(kinds & (TEXT | LIST | MAP)) / TEXT];
}

static bool check_kind(const node *value, unsigned takes, const char *what, problem *trouble)
{
    return (value->kind & takes) || mistake(trouble, value, "%s must be %s, but it is %s", what,
                                            kinds_phrase(takes), kinds_phrase(value->kind));
}

static bool check_value(const node *value, const key *rule, problem *trouble)
{
    if (!check_kind(value, rule->takes, phrase_of("`%s`", rule->name).text, trouble)) {
        return false;
    }
    for (size_t i = 0; i < value->count; i++) {
        const node *child = value->entries[i].value;
        if (rule->check_each
                ? !rule->check_each(child, trouble)
                : !check_kind(child, TEXT, phrase_of("an entry of `%s`", rule->name).text,
                              trouble)) {
            return false;
        }
    }
    return true;
}

static const key *find_key(const form *rules, nearest *search)
{
    for (const key *rule = rules->keys; rule->name; rule++) {
        if (strcmp(rule->name, search->word) == 0) {
            return rule;
        }
    }
    for (const key *rule = rules->keys; rule->name; rule++) {
        nearest_offer(search, rule->name);
    }
    return NULL;
}

/* The forms that are told apart by their first key, ending with one that has no `what`. */
static bool refuse_key(const node *name, const form *rules, const form *siblings,
                       const nearest *search, problem *trouble)
{
    if (strstr(name->text, "\xc2\xa0")) {
        return mistake(trouble, name,
                       "unknown key \"%s\"; replace its no-break spaces by plain ones", name->text);
    }
    for (const form *other = siblings; other && other->what; other++) {
        if (find_key(other, &(nearest){.word = name->text})) {
            return mistake(trouble, name, "unknown key \"%s\" in %s: it belongs to %s", name->text,
                           rules->what, other->what);
        }
    }
    problem_record(trouble, OUTCOME_MISTAKE, "unknown key \"%s\" in %s%s", name->text, rules->what,
                   nearest_hint(search).text);
    for (const key *rule = rules->keys; !search->best && rule->name; rule++) {
        problem_append(trouble, "%s%s", rule == rules->keys ? "; its keys are " : ", ", rule->name);
    }
    return locate(trouble, name);
}

static bool check_form(const node *map, const form *rules, const form *siblings, problem *trouble)
{
    if (!check_kind(map, MAP, rules->what, trouble)) {
        return false;
    }
    for (size_t i = 0; i < map->count; i++) {
        nearest search = {.word = map->entries[i].key->text};
        const key *rule = find_key(rules, &search);
        if (!rule) {
            return refuse_key(map->entries[i].key, rules, siblings, &search, trouble);
        }
        /* A rule that takes nothing is for a mapping of keys, which the caller checks. */
        if (rule->takes && !check_value(map->entries[i].value, rule, trouble)) {
            return false;
        }
    }
    for (const key *rule = rules->keys; rule->name; rule++) {
        if ((rule->takes & REQUIRED) && !node_find(map, rule->name)) {
            return mistake(trouble, map, "%s needs the key `%s`", rules->what, rule->name);
        }
    }
    return true;
}

static bool check_any_form(const node *map, const form *forms, const char *what,
                           const char *leaders, problem *trouble)
{
    for (const form *rules = forms; rules->what; rules++) {
        if (node_find(map, rules->keys[0].name)) {
            return check_form(map, rules, forms, trouble);
        }
    }
    for (size_t i = 0; i < map->count; i++) {
        nearest search = {.word = map->entries[i].key->text};
        const form *rules = forms;
        while (rules->what && !find_key(rules, &search)) {
            rules++;
        }
        if (!rules->what) {
            refuse_key(map->entries[i].key, &(form){.what = what}, NULL, &search, trouble);
            problem_append(trouble, "%s%s", search.best ? "" : "; it needs one of the keys ",
                           search.best ? "" : leaders);
            return false;
        }
    }
    return mistake(trouble, map, "%s needs one of the keys %s", what, leaders);
}

static bool check_one_place(const node *map, problem *trouble)
{
    return !node_get(map, "at") || !node_get(map, "flat") ||
           mistake(trouble, node_get(map, "flat"), "a region has `at` or `flat`, not both");
}

static bool check_further(const node *region, const char *name, problem *trouble)
{
    static const form rules = {
        "a region",
        {{"at", TEXT | LIST, NULL},
         {"flat", TEXT, NULL},
         {"halo", TEXT | LIST, NULL},
         {"wrap", TEXT, NULL}},
    };
    if (region->kind == NODE_MAP) {
        return check_form(region, &rules, NULL, trouble) && check_one_place(region, trouble) &&
               (node_get(region, "at") || node_get(region, "flat") ||
                mistake(trouble, region, "a region needs one of the keys at or flat"));
    }
    if (region->kind != NODE_LIST) {
        return mistake(trouble, region, "`%s` is a list of regions, such as [[all, 7]]", name);
    }
    return check_value(region, &(key){name, LIST, NULL}, trouble);
}

static bool check_further_read(const node *region, problem *trouble)
{
    return check_further(region, "reads", trouble);
}

static bool check_further_write(const node *region, problem *trouble)
{
    return check_further(region, "writes", trouble);
}

static bool check_argument(const node *argument, problem *trouble)
{
    static const form forms[] = {
        {"a read",
         {{"read", TEXT, NULL},
          {"at", TEXT | LIST, NULL},
          {"flat", TEXT, NULL},
          {"reads", LIST, check_further_read},
          {"as", TEXT, NULL},
          {"halo", TEXT | LIST, NULL},
          {"wrap", TEXT, NULL},
          {"between", TEXT, NULL}}},
        {"a write",
         {{"write", TEXT, NULL},
          {"at", TEXT | LIST, NULL},
          {"flat", TEXT, NULL},
          {"reads", LIST, check_further_read},
          {"writes", LIST, check_further_write},
          {"as", TEXT, NULL}}},
        {"an update",
         {{"update", TEXT, NULL},
          {"at", TEXT | LIST, NULL},
          {"flat", TEXT, NULL},
          {"reads", LIST, check_further_read},
          {"writes", LIST, check_further_write},
          {"as", TEXT, NULL},
          {"halo", TEXT | LIST, NULL}}},
        {"an unused argument", {{"unused", TEXT, NULL}, {"as", TEXT, NULL}}},
        {"a reduction", {{"reduce", TEXT, NULL}, {"op", TEXT | REQUIRED, NULL}}},
        {"local memory", {{"local", TEXT, NULL}, {"type", TEXT, NULL}}},
        {"a sampler", {{"sampler", TEXT, NULL}, {"edge", TEXT, NULL}, {"normalized", TEXT, NULL}}},
        {"a value from data", {{"value_of", TEXT, NULL}}},
        {0},
    };
    if (argument->kind == NODE_NULL) {
        return *argument->text ||
               mistake(trouble, argument, "an argument is empty; write null for a null pointer");
    }
    if (argument->kind != NODE_MAP) {
        return check_value(argument, &(key){"args", TEXT | LIST, NULL}, trouble);
    }
    for (size_t i = 0; i < argument->count; i++) {
        const char *name = argument->entries[i].key->text;
        if (type_named(name) != CW_RECORD) {
            form value = {"a value with its type", {{name, TEXT | LIST, NULL}}};
            return check_form(argument, &value, forms, trouble);
        }
    }
    return check_any_form(argument, forms, "an argument",
                          "read, write, update, reduce, unused, local, sampler, value_of, or a "
                          "type such as f32",
                          trouble) &&
           check_one_place(argument, trouble);
}

static bool check_task(const node *task, problem *trouble)
{
    static const form forms[] = {
        {"a kernel task",
         {{"kernel", TEXT, NULL},
          {"args", LIST, check_argument},
          {"range", TEXT | LIST | REQUIRED, NULL},
          {"local", TEXT | LIST, NULL},
          {"offset", TEXT | LIST, NULL},
          {"round_up", TEXT, NULL},
          {"name", TEXT, NULL},
          {"device", TEXT, NULL},
          {"split", TEXT, NULL}}},
        {"a copy",
         {{"copy", TEXT, NULL},
          {"to", TEXT | REQUIRED, NULL},
          {"at", TEXT | LIST, NULL},
          {"to_at", TEXT | LIST, NULL},
          {"name", TEXT, NULL}}},
        {"a fill",
         {{"fill", TEXT, NULL},
          {"value", TEXT | LIST | REQUIRED, NULL},
          {"at", TEXT | LIST, NULL},
          {"name", TEXT, NULL}}},
        {"a swap", {{"swap", LIST, NULL}}},
        {"a repeat",
         {{"repeat", TEXT, NULL},
          {"tasks", LIST | REQUIRED, check_task},
          {"index", TEXT, NULL},
          {"until", 0, NULL}}},
        {"a load",
         {{"load", TEXT, NULL},
          {"from", TEXT | REQUIRED, NULL},
          {"format", TEXT, NULL},
          {"convert", TEXT, NULL},
          {"reshape", TEXT | LIST, NULL},
          {"offset", TEXT, NULL},
          {"palette", TEXT, NULL}}},
        {"a save",
         {{"save", TEXT, NULL},
          {"to", TEXT | REQUIRED, NULL},
          {"format", TEXT, NULL},
          {"quality", TEXT, NULL},
          {"compression", TEXT, NULL}}},
        {0},
    };
    static const form until = {
        "`until`",
        {{"data", TEXT | REQUIRED, NULL},
         {"at_most", TEXT | REQUIRED, NULL},
         {"every", TEXT, NULL}},
    };
    return check_kind(task, MAP, "a task", trouble) &&
           check_any_form(task, forms, "a task", "kernel, copy, fill, swap, repeat, load or save",
                          trouble) &&
           (!node_get(task, "until") || check_form(node_get(task, "until"), &until, NULL, trouble));
}

static bool check_program(const node *program, problem *trouble)
{
    static const form forms[] = {
        {"a program from a file",
         {{"file", TEXT, NULL}, {"options", TEXT | EMPTY, NULL}, {"name", TEXT, NULL}}},
        {"a program with its source",
         {{"source", TEXT, NULL}, {"options", TEXT | EMPTY, NULL}, {"name", TEXT, NULL}}},
        {0},
    };
    return check_kind(program, TEXT | MAP, "a program", trouble) &&
           (program->kind == NODE_TEXT ||
            check_any_form(program, forms, "a program", "file or source", trouble));
}

static bool check_data(const node *data, problem *trouble)
{
    static const form rules = {
        "data",
        {{"type", TEXT, NULL},
         {"size", TEXT | LIST, NULL},
         {"channels", TEXT, NULL},
         {"like", TEXT, NULL},
         {"fill", TEXT | LIST, NULL},
         {"load", TEXT, NULL},
         {"save", TEXT, NULL},
         {"format", TEXT, NULL},
         {"convert", TEXT, NULL},
         {"reshape", TEXT | LIST, NULL},
         {"offset", TEXT, NULL},
         {"palette", TEXT, NULL},
         {"quality", TEXT, NULL},
         {"compression", TEXT, NULL},
         {"across_items", TEXT, NULL},
         {"shared", TEXT, NULL}},
    };
    const node *across = node_get(data, "across_items");
    return check_form(data, &rules, NULL, trouble) &&
           (!node_get(data, "fill") || !node_get(data, "load") ||
            mistake(trouble, node_get(data, "fill"),
                    "data starts with `fill` or `load`, not both")) &&
           (!across || node_get(data, "save") ||
            mistake(trouble, across, "`across_items` needs `save`, for the file of the result"));
}

static bool check_parameter(const node *value, problem *trouble)
{
    return check_kind(value, TEXT | EMPTY, "a parameter", trouble);
}

static bool check_row(const node *row, problem *trouble)
{
    return check_kind(row, MAP, "a row", trouble) &&
           check_value(row, &(key){"for_each", MAP, NULL}, trouble);
}

static bool check_values(const node *values, problem *trouble)
{
    static const form forms[] = {
        {"a key over files", {{"files", TEXT | LIST, NULL}}},
        {"a key over a table's rows", {{"table", TEXT, NULL}}},
        {0},
    };
    if (values->kind == NODE_MAP) {
        return check_any_form(values, forms, "a key of a sweep", "files or table", trouble);
    }
    bool has_rows = values->count && node_at(values, 0)->kind == NODE_MAP;
    return check_value(values, &(key){"for_each", TEXT | LIST, has_rows ? check_row : NULL},
                       trouble);
}

static bool check_column(const node *column, problem *trouble)
{
    static const form rules = {
        "a column",
        {{"data", TEXT | REQUIRED, NULL}, {"at", TEXT | LIST, NULL}, {"channel", TEXT, NULL}},
    };
    return check_kind(column, TEXT | MAP, "a column", trouble) &&
           (column->kind == NODE_TEXT || check_form(column, &rules, NULL, trouble));
}

static bool check_table(const node *table, problem *trouble)
{
    static const form rules = {
        "`table`",
        {{"save", TEXT | REQUIRED, NULL}, {"columns", MAP | REQUIRED, check_column}},
    };
    return check_form(table, &rules, NULL, trouble) &&
           (node_count(node_get(table, "columns")) ||
            mistake(trouble, table, "the table has no column"));
}

static bool check_version(const node *root, problem *trouble)
{
    const node *version = node_get(root, "clweave");
    if (root->kind != NODE_MAP) {
        return mistake(trouble, root, "this is not a job, which is a mapping with `clweave: 1`");
    }
    return !version || strcmp(version->text, "1") == 0 ||
           mistake(trouble, version, "the job's format version is \"%s\", but clweave %s reads 1",
                   version->text, cw_version());
}

bool grammar_check(const node *root, problem *trouble)
{
    const node *for_each = node_get(root, "for_each");
    const form rules = {
        "a job",
        {{"clweave", TEXT | REQUIRED, NULL},
         {"params", MAP | EMPTY, check_parameter},
         {"for_each", TEXT | LIST | MAP,
          for_each && for_each->kind == NODE_MAP ? check_values : NULL},
         {"programs", LIST | EMPTY, check_program},
         {"data", MAP | EMPTY, check_data},
         {"tasks", LIST, check_task},
         {"table", 0, NULL},
         {"$schema", TEXT, NULL}},
    };
    return check_version(root, trouble) && check_form(root, &rules, NULL, trouble) &&
           (!node_get(root, "table") || check_table(node_get(root, "table"), trouble));
}
