/* The command line. */
#ifndef CLI_COMMANDS_OPTIONS_H
#define CLI_COMMANDS_OPTIONS_H

#include "batch/batch.h"

/* Bits, so that an option can name the commands that take it. */
typedef enum command {
    COMMAND_DEVICES = 1,
    COMMAND_RUN = 2,
    COMMAND_PLAN = 4,
    COMMAND_REPORT = 8
} command;

typedef struct options {
    command command; /* 0 with --help or --version alone */
    bool wants_help;
    bool wants_version;
    bool wants_json;
    bool is_alone;    /* whatever launched it */
    const char *file; /* the job or the trace */
    settings overrides;
    cw_runtime_params runtime; /* its trace is started apart */
    batch_options batch;
    const char *trace;
    const char *dot;
    const char *page;
    const char *against;
    arena memory;
} options;

/* `arguments` follow the program's name, and end with NULL. Free overrides.items and the memory,
 * also after a failure. */
bool options_parse(options *given, char **arguments, problem *trouble);

void options_print_help(FILE *file);

#endif
