#include "kernel/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ERRORS = 4, MAX_RAW_LINES = 8, MAX_SHOWN_CHARACTERS = 400, MAX_LINE = 100000000 };
enum { MAX_SECTIONS = 32 };

typedef struct {
    const char *start;
    int length;
} Span;

typedef struct {
    Span file;
    long line; /* 0 for no place */
} Place;

typedef struct {
    Place place;
    Place cause; /* the nearest line of the user's that led there */
    Span words;  /* empty for no error */
} Error;

typedef struct {
    const char *source;
    Text *out;
    Error error;         /* the one whose notes are being read */
    Place instantiation; /* GCC names the cause once, before the errors that it leads to */
    Error shown[MAX_ERRORS];
    int shown_count;
} Reader;

/* For "%.*s". */
#define SHOWN(span)                                                                                \
    ((span).length < MAX_SHOWN_CHARACTERS ? (span).length : MAX_SHOWN_CHARACTERS), (span).start

static Span line_at(const char *text) {
    return (Span){text, (int)strcspn(text, "\n")};
}

/* Starts at the end of the text after the last line. */
static Span next_line(Span line) {
    const char *end = line.start + line.length;
    return line_at(*end ? end + 1 : end);
}

static Span span_from(Span span, const char *start) {
    return (Span){start, (int)(span.start + span.length - start)};
}

static Span trimmed(Span span) {
    while (span.length > 0 && isspace((unsigned char)span.start[0]))
        span = span_from(span, span.start + 1);
    while (span.length > 0 && isspace((unsigned char)span.start[span.length - 1]))
        span.length--;
    return span;
}

static bool same(Span a, Span b) {
    return a.length == b.length && memcmp(a.start, b.start, (size_t)a.length) == 0;
}

static bool starts_with(Span span, const char *prefix) {
    return (size_t)span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

/* Sets *rest to what follows the first `marker`. */
static bool find_after(Span span, const char *marker, Span *rest) {
    const char *found = memmem(span.start, (size_t)span.length, marker, strlen(marker));
    if (found)
        *rest = span_from(span, found + strlen(marker));
    return found;
}

/* Takes the digits off the front of the span; 0 if there are none. */
static long take_number(Span *span) {
    long number = 0;
    for (; span->length > 0 && isdigit((unsigned char)*span->start) && number < MAX_LINE;
         *span = span_from(*span, span->start + 1))
        number = 10 * number + (*span->start - '0');
    return number;
}

static Span up_to(Span span, char end) {
    const char *found = memchr(span.start, end, (size_t)span.length);
    return found ? (Span){span.start, (int)(found - span.start)} : span;
}

static bool is_generated(Span file) {
    return same(file, line_at("generated"));
}

/* Reads `#line 1 "name"`. */
static bool parse_directive(Span line, Place *place) {
    Span rest;
    if (!starts_with(line, "#line ") || !find_after(line, "#line ", &rest))
        return false;
    place->line = take_number(&rest);
    if (!find_after(rest, "\"", &rest))
        return false;
    place->file = up_to(rest, '"');
    return true;
}

/* The user's line at that place; a section's last line for a place just past its end. */
static bool find_user_line(const char *source, Place *place, Span *text) {
    Place current = {line_at("generated"), 0}, found = {0};
    for (Span line = line_at(source); *line.start; line = next_line(line)) {
        if (parse_directive(line, &current))
            continue;
        if (!is_generated(current.file) && same(current.file, place->file) &&
            current.line <= place->line && current.line > found.line && trimmed(line).length > 0) {
            found = current;
            *text = trimmed(line);
        }
        current.line++;
    }
    if (found.line > 0)
        *place = found;
    return found.line > 0;
}

/* Reads "file(3): rest", "file:3: rest" or "file:3:14: rest". */
static bool parse_place(Span line, Place *place, Span *rest) {
    for (int i = 1; i < line.length && line.start[0] != ' '; i++) {
        if (line.start[i] != ':' && line.start[i] != '(')
            continue;
        Span after = span_from(line, line.start + i + 1);
        long number = take_number(&after);
        if (number > 0 && starts_with(after, line.start[i] == '(' ? "):" : ":") &&
            find_after(after, ": ", rest)) {
            *place = (Place){{line.start, i}, number};
            return true;
        }
    }
    return false;
}

static void offer_cause(const Reader *reader, Place *cause, Place candidate) {
    Span text;
    if (cause->line == 0 && find_user_line(reader->source, &candidate, &text))
        *cause = candidate;
}

static bool repeats(const Reader *reader, const Error *error) {
    for (const Error *shown = reader->shown; shown < reader->shown + reader->shown_count; shown++)
        if (shown->cause.line == error->cause.line && same(shown->words, error->words))
            return true;
    return false;
}

static void show(const Reader *reader, Error error) {
    Span text;
    if (error.cause.line > 0 && find_user_line(reader->source, &error.cause, &text)) {
        text_printf(reader->out, "\n%.*s, line %ld: %.*s", SHOWN(error.cause.file),
                    error.cause.line, SHOWN(error.words));
        if (!same(error.place.file, error.cause.file) && !is_generated(error.place.file))
            text_printf(reader->out, " (in %.*s, line %ld)", SHOWN(error.place.file),
                        error.place.line);
        text_printf(reader->out, "\n    %.*s", SHOWN(text));
    } else if (is_generated(error.place.file)) {
        text_printf(reader->out, "\nin the code around your text: %.*s", SHOWN(error.words));
    } else {
        text_printf(reader->out, "\n%.*s, line %ld: %.*s", SHOWN(error.place.file),
                    error.place.line, SHOWN(error.words));
    }
}

/* After the first error, those in generated code are only its echoes. */
static void finish_error(Reader *reader) {
    Error error = reader->error;
    reader->error = (Error){0};
    bool echo = reader->shown_count > 0 && error.cause.line == 0 && is_generated(error.place.file);
    if (error.words.length == 0 || echo || reader->shown_count == MAX_ERRORS ||
        repeats(reader, &error))
        return;
    reader->shown[reader->shown_count++] = error;
    show(reader, error);
}

static void read_placed_line(Reader *reader, Place place, Span rest) {
    Span words;
    if (starts_with(rest, "note:")) {
        if (find_after(rest, "expansion of", &words) || find_after(rest, " here", &words))
            offer_cause(reader, &reader->error.cause, place);
        return;
    }
    finish_error(reader);
    if (starts_with(rest, " ")) { /* "  required from here" */
        offer_cause(reader, &reader->instantiation, place);
    } else if (find_after(up_to(rest, ':'), "error", &words) && find_after(rest, ": ", &words)) {
        reader->error = (Error){.place = place, .words = trimmed(words)};
        offer_cause(reader, &reader->error.cause, place);
        if (reader->error.cause.line == 0)
            reader->error.cause = reader->instantiation;
    }
}

/* NVRTC's "instantiation of ... at line 3 of operation". */
static void read_instantiation(Reader *reader, Span rest) {
    Place place = {reader->error.place.file, take_number(&rest)};
    if (find_after(rest, " of ", &rest))
        place.file = trimmed(rest);
    if (reader->error.words.length > 0)
        offer_cause(reader, &reader->error.cause, place);
}

static void read_line(Reader *reader, Span line) {
    Place place;
    Span rest;
    if (starts_with(line, " ")) {
        if (find_after(line, "\" at line ", &rest))
            read_instantiation(reader, rest);
    } else if (parse_place(line, &place, &rest)) {
        read_placed_line(reader, place, rest);
    } else if (find_after(line, ": In ", &rest) || find_after(line, ": At ", &rest)) {
        finish_error(reader);
        reader->instantiation = (Place){0};
    }
}

/* "_Z3fooi" and "foo(int)" both give "foo". */
static Span plain_name(Span symbol) {
    Span rest = symbol;
    if (!starts_with(symbol, "_Z") || !find_after(symbol, "_Z", &rest))
        return up_to(symbol, '(');
    long length = take_number(&rest);
    return length > 0 && length <= rest.length ? (Span){rest.start, (int)length} : symbol;
}

static bool show_undefined_function(const char *log, Text *out) {
    Span whole = {log, (int)strlen(log)}, rest;
    if (!find_after(whole, "undefined reference to `", &rest) &&
        !find_after(whole, "Unresolved extern function '", &rest))
        return false;
    Span name = plain_name(up_to(rest, '\''));
    text_printf(out, "\nundefined reference: \"%.*s\" is declared and used, but never defined",
                SHOWN(name));
    return true;
}

static void show_raw_log(const char *log, Text *out) {
    int count = 0;
    for (Span line = line_at(log); *line.start && count < MAX_RAW_LINES; line = next_line(line))
        if (trimmed(line).length > 0) {
            text_printf(out, "\n%.*s", SHOWN(line));
            count++;
        }
}

/* Text that stops short, as "x +" does, is noticed only in the code that follows it. */
static bool only_incomplete(const Reader *reader) {
    const Error *first = &reader->shown[0];
    return reader->shown_count == 1 && first->cause.line == 0 && is_generated(first->place.file) &&
           starts_with(first->words, "expected");
}

static void show_section_ends(const char *source, Text *out) {
    Place section;
    Span text;
    int count = 0;
    for (Span line = line_at(source); *line.start && count < MAX_SECTIONS; line = next_line(line)) {
        if (!parse_directive(line, &section) || is_generated(section.file))
            continue;
        count++;
        section.line = MAX_LINE;
        if (find_user_line(source, &section, &text))
            text_printf(out, "\n%.*s, line %ld, is where that text ends:\n    %.*s",
                        SHOWN(section.file), section.line, SHOWN(text));
    }
}

static bool has_texture_reference(const char *source) {
    for (const char *at = source; (at = strstr(at, "texture")); at++) {
        const char *after = at + strlen("texture");
        if (after[strspn(after, " ")] == '<' && (at == source || strchr(" \t\n;", at[-1])))
            return true;
    }
    return false;
}

void diagnostics_explain(const char *source, const char *log, Text *out) {
    Reader reader = {.source = source, .out = out};
    for (Span line = line_at(log); *line.start; line = next_line(line))
        read_line(&reader, line);
    finish_error(&reader);
    if (reader.shown_count == 0) {
        if (!show_undefined_function(log, out))
            show_raw_log(log, out);
    } else if (only_incomplete(&reader)) {
        show_section_ends(source, out);
    }
    if (has_texture_reference(source))
        text_append(out, "\nCUDA has dropped texture<> references. Declare a parameter "
                         "`cudaTextureObject_t image`, read it by tex2D<float>(image, x, y), and "
                         "pass gpu.Texture(array, {filter = \"linear\"}) for it.");
}
