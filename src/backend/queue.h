/* A first-in, first-out list of commands, linked through their `next`. */
#ifndef CWI_BACKEND_QUEUE_H
#define CWI_BACKEND_QUEUE_H

#include "backend/command.h"

/* All zero is empty. `last` means something only while there is a `first`. */
typedef struct cwi_command_queue {
    cwi_command *first;
    cwi_command *last;
} cwi_command_queue;

static inline void cwi_commands_push(cwi_command_queue *queue, cwi_command *command)
{
    command->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = command;
    queue->last = command;
}

/* Appends a whole list, which may be NULL. */
static inline void cwi_commands_push_all(cwi_command_queue *queue, cwi_command *commands)
{
    if (commands) {
        *(queue->first ? &queue->last->next : &queue->first) = commands;
        for (queue->last = commands; queue->last->next;) {
            queue->last = queue->last->next;
        }
    }
}

/* Removes the first command and returns it as a list of one, or NULL. */
static inline cwi_command *cwi_commands_take(cwi_command_queue *queue)
{
    cwi_command *command = queue->first;
    if (command) {
        queue->first = command->next;
        command->next = NULL;
    }
    return command;
}

/* Empties the queue, and returns its list. */
static inline cwi_command *cwi_commands_take_all(cwi_command_queue *queue)
{
    cwi_command *commands = queue->first;
    queue->first = NULL;
    return commands;
}

#endif
