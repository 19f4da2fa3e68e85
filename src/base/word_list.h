/* A growing list of strings, such as a command line, with copies of its own. Start from {0}. */
#ifndef GPUOPS_BASE_WORD_LIST_H
#define GPUOPS_BASE_WORD_LIST_H

#include "base/text.h"

typedef struct {
    Text characters; /* the words, each ended by a NUL */
    int count;
    char **words;
} WordList;

void word_list_add(WordList *list, const char *word);
void word_list_add_joined(WordList *list, const char *start, const char *middle, const char *end);
/* Adds each run of characters between blanks. */
void word_list_add_split(WordList *list, const char *words);
/* Sets `words`, which a NULL ends. */
Status word_list_finish(WordList *list);
void word_list_free(WordList *list);

#endif
