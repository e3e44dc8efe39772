/* Reads the layer's rules, counts calls against them, and keeps its log. */
#include "layer.h"
#include "ledger.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RULES = 16, MOST_CALLS = 64, LONGEST_WORD = 64 };

typedef struct rule {
    verdict action;
    char call[LONGEST_WORD];
    size_t number; /* 0 for every call */
} rule;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static bool holds_builds;
static rule rules[MOST_RULES];
static size_t rule_count;
static struct {
    const char *name;
    size_t count;
} calls[MOST_CALLS];
static atomic_size_t memory_limit;
static atomic_size_t stamp_divisor;
static atomic_bool counts_code, pads_local;
static atomic_size_t fault_count, event_count, unsized_count;

static void log_line(const char *line)
{
    const char *path = getenv("CLWEAVE_FAULT_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        (void)fputs(line, log);
        (void)fclose(log);
    }
}

void rules_note_fault(const char *call, size_t number)
{
    char line[2 * LONGEST_WORD];
    (void)snprintf(line, sizeof line, "fault %s %zu\n", call, number);
    log_line(line);
    fault_count++;
}

static bool read_rule(char *text, rule *read)
{
    static const char *const actions[] = {[REFUSE] = "refuse",
                                          [FAIL] = "fail",
                                          [LOSE] = "lose",
                                          [DROP] = "drop-callbacks",
                                          [DELAY] = "delay-callbacks"};
    const char *action = strsep(&text, ":");
    const char *call = strsep(&text, ":");
    *read = (rule){.number = text ? strtoul(text, NULL, 10) : 0};
    (void)snprintf(read->call, sizeof read->call, "%s", call ? call : "clSetEventCallback");
    if (call && strcmp(action, "memory") == 0) {
        memory_limit = strtoul(call, NULL, 10);
        return true;
    }
    if (call && strcmp(action, "stamps") == 0) {
        stamp_divisor = strtoul(call, NULL, 10);
        return true;
    }
    if (strcmp(action, "count-code") == 0) {
        counts_code = true;
        return true;
    }
    if (strcmp(action, "pad-local") == 0) {
        pads_local = true;
        return true;
    }
    for (read->action = REFUSE; read->action <= DELAY; read->action++) {
        if (strcmp(action, actions[read->action]) == 0) {
            return read->action >= DROP ? !call : text != NULL;
        }
    }
    return false;
}

void fault_set_rules(const char *text)
{
    char copy[MOST_RULES * 2 * LONGEST_WORD];
    (void)snprintf(copy, sizeof copy, "%s", text);
    pthread_mutex_lock(&lock);
    memset(calls, 0, sizeof calls);
    memory_limit = SIZE_MAX;
    stamp_divisor = SIZE_MAX;
    counts_code = pads_local = false;
    fault_count = event_count = unsized_count = 0;
    ledger_forget_misuse();
    rule_count = 0;
    for (char *rest = *copy ? copy : NULL; rest; rule_count++) {
        if (rule_count == MOST_RULES || !read_rule(strsep(&rest, ","), &rules[rule_count])) {
            (void)fprintf(stderr, "the fault layer cannot read the rules '%s'\n", text);
            abort();
        }
    }
    pthread_mutex_unlock(&lock);
}

void fault_hold_builds(bool holds)
{
    pthread_mutex_lock(&lock);
    holds_builds = holds;
    pthread_cond_broadcast(&released);
    pthread_mutex_unlock(&lock);
}

verdict rules_judge(const char *call)
{
    pthread_mutex_lock(&lock);
    while (holds_builds && strcmp(call, "clBuildProgram") == 0) {
        pthread_cond_wait(&released, &lock);
    }
    size_t position = 0;
    while (calls[position].name && strcmp(calls[position].name, call) != 0) {
        position++;
    }
    calls[position].name = call;
    size_t number = ++calls[position].count;
    verdict result = PASS;
    for (size_t i = 0; i < rule_count && result == PASS; i++) {
        if (strcmp(rules[i].call, call) == 0 && (!rules[i].number || rules[i].number == number)) {
            result = rules[i].action;
        }
    }
    pthread_mutex_unlock(&lock);
    if (result != PASS) {
        rules_note_fault(call, number);
    }
    return result;
}

size_t rules_memory_limit(void)
{
    return memory_limit;
}

size_t rules_stamp_divisor(void)
{
    return stamp_divisor;
}

bool rules_count_code(void)
{
    return counts_code;
}

bool rules_pad_local(void)
{
    return pads_local;
}

bool rules_have_quirk(const char *name)
{
    const char *quirks = getenv("CLWEAVE_QUIRKS");
    return quirks && strstr(quirks, name);
}

void rules_note_event(void)
{
    event_count++;
}

void rules_note_unsized_launch(void)
{
    unsized_count++;
}

const char *fault_read_calls(size_t position, size_t *count)
{
    pthread_mutex_lock(&lock);
    const char *name = calls[position].name;
    *count = calls[position].count;
    pthread_mutex_unlock(&lock);
    return name;
}

fault_tally fault_read_tally(void)
{
    fault_tally tally = {
        .faults = fault_count, .events = event_count, .unsized_launches = unsized_count};
    ledger_count(&tally.live, &tally.misused);
    return tally;
}

__attribute__((constructor)) static void begin(void)
{
    const char *text = getenv("CLWEAVE_FAULTS");
    fault_set_rules(text ? text : "");
}

__attribute__((destructor)) static void end(void)
{
    char line[2 * LONGEST_WORD];
    fault_tally tally = fault_read_tally();
    (void)snprintf(line, sizeof line, "live %zu, misused %zu\n", tally.live, tally.misused);
    log_line(line);
}
