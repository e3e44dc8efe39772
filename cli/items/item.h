/* One item of a job: its variables, and the shapes and files of its data. It needs no device. */
#ifndef CLI_ITEMS_ITEM_H
#define CLI_ITEMS_ITEM_H

#include "files/array_file.h"
#include "items/for_each.h"

/* One entry of the job's `data`. */
typedef struct array {
    enum { ARRAY_UNKNOWN, ARRAY_DESCRIBING, ARRAY_DESCRIBED } state;
    const char *name;
    const node *declared;
    shape layout;
    input_file input;
    output_file output;    /* has no path if the data is saved across items */
    uint64_t input_stamp;  /* taken before the file was first read */
    uint64_t output_stamp; /* of the file that this run wrote */
    bool is_shared;
    bool is_across_items;
    bool shape_is_of_item;
    bool input_is_of_item;
} array;

typedef struct item {
    scope names; /* first, so that the scope leads back to its item */
    const job *work;
    const char *title; /* NULL if the job is no batch */
    array *arrays;
    size_t array_count;
    size_t depth; /* of data that waits for other data's shape */
    arena memory;
    problem trouble;
} item;

/* Shared data is taken as `common` describes it, unless that is NULL. The item must not move. */
void item_open(item *subject, const job *work, const item_list *items, size_t position,
               const item *common);
void item_close(item *subject);

/* Settles the paths of the data, and stamps the inputs. It reads no file unless a path needs a
 * size. */
bool item_locate(item *subject);

/* Settles all shapes and paths, which reads the headers of the input files. */
bool item_describe(item *subject);

/* The same for the shared data alone. */
bool item_describe_shared(item *subject);

/* The position in `arrays` of the data that `value` names. */
bool item_find(item *subject, const node *value, size_t *position);

/* Says whose fault it is that `loaded` could not be read: the item's, or the job's. Returns false.
 */
bool item_blame_input(item *subject, const array *loaded);

/* Of all the data that is not shared. */
size_t item_bytes(const item *subject);

#endif
