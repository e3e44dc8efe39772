/* Ends the program when the test itself, and not the library, is at fault. */
#ifndef TESTS_GENERATED_FATAL_H
#define TESTS_GENERATED_FATAL_H

#include <stdio.h>
#include <stdlib.h>

#define FATAL(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(2))

#endif
