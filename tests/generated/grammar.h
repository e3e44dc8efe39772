/* Writes a kernel from the rules in grammar/, whose form is described in README.md. */
#ifndef TESTS_GENERATED_GRAMMAR_H
#define TESTS_GENERATED_GRAMMAR_H

#include <stdint.h>

/* Adds the rules in `text`, which is cut up and must stay. */
void add_rules(char *text);

/* The source, with its helpers and without the prelude. The caller frees it. */
char *generate_kernel(uint64_t seed);

#endif
