/* minizip and libpng, opened on first use: linking them would slow every start by a tenth. */
#ifndef GPUOPS_IO_LIBRARIES_H
#define GPUOPS_IO_LIBRARIES_H

#include "base/status.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <png.h>

/* No deflate stream grows by more than this when it is inflated. */
enum { DEFLATE_MAX_RATIO = 1032 };

/* clang-format off */
#define MINIZIP_FUNCTIONS(X)                                                                       \
    X(fill_fopen64_filefunc) X(unzOpen2_64) X(unzClose) X(unzGetGlobalInfo64) X(unzGoToNextFile)   \
    X(unzGetCurrentFileInfo64) X(unzOpenCurrentFile) X(unzReadCurrentFile) X(unzCloseCurrentFile)  \
    X(zipOpen2_64) X(zipClose) X(zipOpenNewFileInZip4_64) X(zipWriteInFileInZip)                   \
    X(zipCloseFileInZip)

#define LIBPNG_FUNCTIONS(X)                                                                        \
    X(png_create_read_struct) X(png_create_write_struct) X(png_create_info_struct)                 \
    X(png_destroy_read_struct) X(png_destroy_write_struct) X(png_get_error_ptr) X(png_get_io_ptr)  \
    X(png_set_read_fn) X(png_set_write_fn) X(png_set_user_limits) X(png_set_keep_unknown_chunks)   \
    X(png_read_info) X(png_read_update_info) X(png_read_row) X(png_read_end) X(png_get_IHDR)       \
    X(png_get_rowbytes) X(png_get_channels) X(png_get_bit_depth) X(png_set_palette_to_rgb)         \
    X(png_set_expand_gray_1_2_4_to_8) X(png_set_interlace_handling) X(png_set_swap)                \
    X(png_set_IHDR) X(png_write_info) X(png_write_row) X(png_write_end)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator */
#define POINTER_TO(function) __typeof__(function) *function;

typedef struct {
    MINIZIP_FUNCTIONS(POINTER_TO)
} Minizip;

typedef struct {
    LIBPNG_FUNCTIONS(POINTER_TO)
} Libpng;

/* Each is usable once its function below has succeeded. */
extern Minizip minizip;
extern Libpng libpng;

Status minizip_open(void);
Status libpng_open(void);

#endif
