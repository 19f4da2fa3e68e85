#include "user/first_values.h"

#include <stdlib.h>
#include <string.h>

/* A variable is taken in pieces, since a large one is mostly zeros, which need not be kept. */
enum { PIECE_BYTES = 1 << 20 };

struct FirstValues {
    FirstValues *next;
    char *address;
    size_t bytes;
    char *contents; /* NULL for zeros */
};

static Status add_piece(FirstValues **values, Device *device, char *address, size_t bytes) {
    FirstValues *piece = malloc(sizeof *piece);
    if (!piece)
        return FAIL_HOST_MEMORY();
    *piece = (FirstValues){*values, address, bytes, malloc(bytes)};
    *values = piece;
    if (!piece->contents)
        return FAIL_HOST_MEMORY();
    TRY(device->backend->download(device, NULL, piece->contents, address, bytes));
    if (piece->contents[0] == 0 && memcmp(piece->contents, piece->contents + 1, bytes - 1) == 0) {
        free(piece->contents);
        piece->contents = NULL;
    }
    return STATUS_OK;
}

Status first_values_add(FirstValues **values, Device *device, const Variable *variable) {
    for (size_t at = 0; at < variable->bytes; at += PIECE_BYTES) {
        size_t left = variable->bytes - at;
        TRY(add_piece(values, device, (char *)variable->address + at,
                      left < PIECE_BYTES ? left : PIECE_BYTES));
    }
    return STATUS_OK;
}

Status first_values_restore(const FirstValues *values, Device *device) {
    const Backend *backend = device->backend;
    for (const FirstValues *piece = values; piece; piece = piece->next)
        TRY(piece->contents
                ? backend->upload(device, NULL, piece->address, piece->contents, piece->bytes)
                : backend->zero(device, NULL, piece->address, piece->bytes));
    return backend->stream_synchronize(device, NULL);
}

void first_values_free(FirstValues *values) {
    for (FirstValues *next; values; values = next) {
        next = values->next;
        free(values->contents);
        free(values);
    }
}
