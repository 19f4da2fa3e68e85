/* The pieces of Python literals that the header of a .npy file is made of. */
#ifndef GPUOPS_IO_LITERAL_H
#define GPUOPS_IO_LITERAL_H

#include "array/layout.h"
#include "base/text.h"

enum { WORD_BYTES = 128 };

typedef struct {
    const char *at, *end;
    bool latin1; /* else UTF-8 */
} Cursor;

typedef struct {
    char text[WORD_BYTES];
} Word;

void literal_skip_blanks(Cursor *cursor);

/* Passes over the token if it comes next. */
bool literal_accept(Cursor *cursor, const char *token);
Status literal_expect(Cursor *cursor, const char *token);

/* Takes only short, printable strings, which a message can quote. Gives UTF-8. */
Status literal_string(Cursor *cursor, Word *word);

/* A tuple of whole numbers. */
Status literal_shape(Cursor *cursor, Shape *shape);

void literal_format_string(const char *string, Text *text);

#endif
