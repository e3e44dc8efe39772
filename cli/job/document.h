/* A YAML or JSON file as a tree that remembers its lines. */
#ifndef CLI_JOB_DOCUMENT_H
#define CLI_JOB_DOCUMENT_H

#include "support/problem.h"

/* Bits, so that a set of kinds can be named. */
typedef enum node_kind { NODE_NULL = 1, NODE_TEXT = 2, NODE_LIST = 4, NODE_MAP = 8 } node_kind;

typedef struct node node;

/* An item of a list, which has no key, or an entry of a map. */
typedef struct node_entry {
    const node *key;
    const node *value;
} node_entry;

/* Never changed once read. An alias is the very node of its anchor. */
struct node {
    node_kind kind;
    unsigned line;
    const char *file;
    const char *text; /* of a scalar, whatever YAML would take it for; "" otherwise */
    bool is_block;    /* a scalar that starts on the line after `line` */

    size_t count;
    const node_entry *entries; /* in the file's order, with merged ones after the map's own */
    const node_entry **sorted; /* by key */

    size_t weight; /* the nodes in this tree, with aliases expanded */
    size_t height;
};

/* Reads the file's one document into `memory`. NULL after a mistake. */
const node *document_parse(const char *file, const void *bytes, size_t size, arena *memory,
                           problem *trouble);

/* NULL if `map` is NULL, is not a map, or lacks the key. */
const node_entry *node_find(const node *map, const char *key);
const node *node_get(const node *map, const char *key);

/* The entries of a list or map; 0 for NULL. */
size_t node_count(const node *parent);

/* A value that may be a list, or stand alone for a list of one. */
size_t node_length(const node *values);
const node *node_at(const node *values, size_t index);

/* Of the contents alone: comments, layout and quoting do not count. */
uint64_t node_digest(uint64_t digest, const node *tree);

/* Gives the problem the node's place, unless it has one already. Returns false. */
bool locate(problem *trouble, const node *where);

/* Records a mistake at a node, and is false. */
#define mistake(trouble, where, ...)                                                               \
    (problem_record(trouble, OUTCOME_MISTAKE, __VA_ARGS__), locate(trouble, where), false)

#endif
