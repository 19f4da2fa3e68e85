/* The file formats' libraries, opened on first use: linking them would slow every start.
 *
 * libzip reads archives, since minizip 1.1 misreads sizes beyond 4 GB. minizip writes them, since
 * it takes a member's bytes as they come, where libzip asks for them all as the archive closes. */
#ifndef GPUOPS_IO_LIBRARIES_H
#define GPUOPS_IO_LIBRARIES_H

#include "base/status.h"

#include <minizip/zip.h>
#include <png.h>
#include <zip.h>
#include <zlib.h>

/* No deflate stream grows by more than this when it is inflated. */
enum { DEFLATE_MAX_RATIO = 1032 };

/* clang-format off */
#define LIBZIP_FUNCTIONS(X)                                                                        \
    X(zip_fdopen) X(zip_discard) X(zip_strerror) X(zip_get_num_entries) X(zip_stat_index)          \
    X(zip_fopen_index) X(zip_fread) X(zip_fclose) X(zip_file_strerror)

#define MINIZIP_FUNCTIONS(X)                                                                       \
    X(fill_fopen64_filefunc) X(zipOpen2_64) X(zipClose) X(zipOpenNewFileInZip4_64)                 \
    X(zipWriteInFileInZip) X(zipCloseFileInZip)

#define ZLIB_FUNCTIONS(X) X(gzdopen) X(gzread) X(gzerror) X(gzclose)

#define LIBPNG_FUNCTIONS(X)                                                                        \
    X(png_create_read_struct) X(png_create_write_struct) X(png_create_info_struct)                 \
    X(png_destroy_read_struct) X(png_destroy_write_struct) X(png_get_error_ptr) X(png_get_io_ptr)  \
    X(png_set_read_fn) X(png_set_write_fn) X(png_set_user_limits) X(png_set_keep_unknown_chunks)   \
    X(png_read_info) X(png_read_update_info) X(png_read_row) X(png_read_end) X(png_get_IHDR)       \
    X(png_get_rowbytes) X(png_get_channels) X(png_set_palette_to_rgb)                              \
    X(png_set_expand_gray_1_2_4_to_8) X(png_set_interlace_handling) X(png_set_swap)                \
    X(png_set_tRNS_to_alpha) X(png_set_add_alpha)                                                  \
    X(png_set_IHDR) X(png_write_info) X(png_write_row) X(png_write_end)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator */
#define POINTER_TO(function) __typeof__(function) *function;

typedef struct {
    LIBZIP_FUNCTIONS(POINTER_TO)
} Libzip;

typedef struct {
    MINIZIP_FUNCTIONS(POINTER_TO)
} Minizip;

typedef struct {
    ZLIB_FUNCTIONS(POINTER_TO)
} Zlib;

typedef struct {
    LIBPNG_FUNCTIONS(POINTER_TO)
} Libpng;

/* Each is usable once its function below has succeeded. */
extern Libzip libzip;
extern Minizip minizip;
extern Zlib zlib;
extern Libpng libpng;

Status libzip_open(void);
Status minizip_open(void);
Status zlib_open(void);
Status libpng_open(void);

#endif
