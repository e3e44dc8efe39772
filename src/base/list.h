/* A doubly linked list whose links lie inside its members, so that joining one cannot fail. */
#ifndef CWI_BASE_LIST_H
#define CWI_BASE_LIST_H

#include "base/alloc.h"

typedef struct cwi_link {
    struct cwi_link *previous;
    struct cwi_link *next;
} cwi_link;

/* All zero is empty. */
typedef struct cwi_list {
    cwi_link *first;
    cwi_link *last;
} cwi_list;

static inline void cwi_list_append(cwi_list *list, cwi_link *link)
{
    *link = (cwi_link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

/* At the front if `place` is NULL. */
static inline void cwi_list_insert_after(cwi_list *list, cwi_link *place, cwi_link *link)
{
    cwi_link **next = place ? &place->next : &list->first;
    *link = (cwi_link){.previous = place, .next = *next};
    *(*next ? &(*next)->previous : &list->last) = link;
    *next = link;
}

static inline void cwi_list_remove(cwi_list *list, cwi_link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (cwi_link){0};
}

/* Removes and returns the first link, or NULL. */
static inline cwi_link *cwi_list_take(cwi_list *list)
{
    cwi_link *link = list->first;
    if (link) {
        list->first = link->next;
        *(link->next ? &link->next->previous : &list->last) = NULL;
        *link = (cwi_link){0};
    }
    return link;
}

static inline void *cwi_link_owner(cwi_link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}

/* The member that holds `link`, or NULL for NULL. */
#define CWI_MEMBER(link, type, field) ((type *)cwi_link_owner(link, offsetof(type, field)))

/* Walks a list. The body may remove or free the current member, and no other. */
#define CWI_EACH(type, name, list, field)                                                          \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarations */                       \
    for (type *name = CWI_MEMBER((list).first, type, field), *name##_next = NULL;                  \
         (name) && (name##_next = CWI_MEMBER((name)->field.next, type, field), true);              \
         (name) = name##_next)

#endif
