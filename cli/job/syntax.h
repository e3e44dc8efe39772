/* What libyaml needs help with: one form of JSON, and errors that name their cause. */
#ifndef CLI_JOB_SYNTAX_H
#define CLI_JOB_SYNTAX_H

#include "support/problem.h"

#include <yaml.h>

/* Copies a job's text, and returns the length of the copy, which is no longer. JSON writes a
 * character beyond 16 bits as two \u escapes; these become YAML's one \U. */
size_t join_surrogates(const char *from, size_t size, char *to);

/* Records the error of `parser`, which was reading `bytes`, and returns its line, from 0. */
size_t explain_syntax(const yaml_parser_t *parser, const char *bytes, size_t size,
                      problem *trouble);

#endif
