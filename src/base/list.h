/* A growing array of any type. Start from {0}, and free `at` at the end. */
#ifndef GPUOPS_BASE_LIST_H
#define GPUOPS_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type */
#define LIST_OF(Type)                                                                              \
    struct {                                                                                       \
        Type *at;                                                                                  \
        int count, capacity;                                                                       \
    }

/* Makes room for so many more items. False if memory runs out, which leaves the list as it was. */
#define LIST_RESERVE(list, more)                                                                   \
    ((list)->capacity - (list)->count >= (more) ||                                                 \
     list_grow(&(list)->at, &(list)->capacity, (size_t)(list)->count + (size_t)(more),             \
               sizeof(__typeof__(*(list)->at))))

/* False if memory runs out. */
#define LIST_APPEND(list, ...)                                                                     \
    (LIST_RESERVE(list, 1) && ((list)->at[(list)->count++] = (__VA_ARGS__), true))

/* `items` is the address of the list's pointer. */
bool list_grow(void *items, int *capacity, size_t count, size_t item_bytes);

#endif
