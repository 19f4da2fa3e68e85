#include "base/word_list.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void word_list_add(WordList *list, const char *word) {
    word_list_add_joined(list, word, "", "");
}

void word_list_add_joined(WordList *list, const char *start, const char *middle, const char *end) {
    text_printf(&list->characters, "%s%s%s%c", start, middle, end, '\0');
    list->count++;
}

void word_list_add_split(WordList *list, const char *words) {
    static const char blanks[] = " \t\n";
    for (words += strspn(words, blanks); *words; words += strspn(words, blanks)) {
        size_t length = strcspn(words, blanks);
        text_append_bytes(&list->characters, words, length);
        word_list_add(list, "");
        words += length;
    }
}

Status word_list_finish(WordList *list) {
    TRY(text_status(&list->characters));
    free(list->words);
    list->words = calloc((size_t)list->count + 1, sizeof *list->words);
    if (!list->words)
        return FAIL_HOST_MEMORY();
    char *word = list->characters.data;
    for (int i = 0; i < list->count; i++, word += strlen(word) + 1)
        list->words[i] = word;
    assert(list->count == 0 || word == list->characters.data + list->characters.length);
    return STATUS_OK;
}

void word_list_free(WordList *list) {
    text_free(&list->characters);
    free(list->words);
    *list = (WordList){0};
}
