/* The commands. Each prints its own problems, and returns the exit status. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "commands/options.h"

outcome command_devices(const options *given);
outcome command_run(const options *given);
outcome command_plan(const options *given);
outcome command_report(const options *given);

/* The device list in force: the option's, the variable's, or "default". */
const char *chosen_devices(const options *given);
size_t chosen_host_limit(const options *given);

/* Opens the devices of `list`, with the library's warnings shown. Destroy the runtime also after a
 * failure. */
bool open_devices(const options *given, const char *list, cw_runtime **runtime, problem *trouble);

#endif
