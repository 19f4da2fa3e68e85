#include "io/image.h"

#include "backend/host.h"
#include "io/libraries.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static const char signature[] = "\x89PNG\r\n\x1a\n";

enum { MAX_CHANNELS = 4 };

/* One use of libpng, which leaves by `escape` after any failure has been described. */
typedef struct {
    png_structp png;
    png_infop info;
    jmp_buf escape;
    const char *input;
    size_t input_left;
    bool adds_alpha;
    ByteSink *sink;
} Codec;

static _Noreturn void on_error(png_structp png, const char *message) {
    Codec *codec = libpng.png_get_error_ptr(png);
    status_describe("%s: %s", codec->sink ? "cannot encode" : "damaged PNG", message);
    longjmp(codec->escape, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

static Status run(Codec *codec, Status (*work)(Codec *, Image *), Image *image) {
    if (setjmp(codec->escape))
        return STATUS_ERROR;
    return work(codec, image);
}

static Status prepare(Codec *codec, png_structp png) {
    codec->png = png;
    codec->info = libpng.png_create_info_struct(png);
    if (!codec->info)
        return FAIL_HOST_MEMORY();
    libpng.png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return STATUS_OK;
}

static void use_native_byte_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        libpng.png_set_swap(png);
}

static int64_t channels_of(const Image *image) {
    return image->shape.ndim == 3 ? image->shape.extent[2] : 1;
}

static png_bytep row_of(const Image *image, int64_t row) {
    size_t samples = (size_t)(image->shape.extent[1] * channels_of(image));
    return (png_bytep)image->samples + (size_t)row * samples * image->dtype->itemsize;
}

/* Decoding ------------------------------------------------------------------------------------- */

static void take_input(png_structp png, png_bytep bytes, size_t count) {
    Codec *codec = libpng.png_get_io_ptr(png);
    if (count > codec->input_left) {
        status_describe("truncated: the file ends before the image does");
        longjmp(codec->escape, 1);
    }
    memcpy(bytes, codec->input, count);
    codec->input += count;
    codec->input_left -= count;
}

/* Reads as far as the samples, and asks for them in whole bytes. */
static Status read_header(Codec *codec, Image *image) {
    png_structp png = codec->png;
    png_uint_32 width, height;
    int depth, colour;
    libpng.png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    libpng.png_read_info(png, codec->info);
    libpng.png_get_IHDR(png, codec->info, &width, &height, &depth, &colour, NULL, NULL, NULL);
    if (libpng.png_get_rowbytes(png, codec->info) > codec->input_left * DEFLATE_MAX_RATIO / height)
        return FAIL("truncated or damaged PNG: %zu bytes cannot hold %u by %u pixels, since "
                    "deflate expands at most %d times",
                    codec->input_left, width, height, DEFLATE_MAX_RATIO);
    size_t channels =
        colour == PNG_COLOR_TYPE_PALETTE ? 3 : libpng.png_get_channels(png, codec->info);
    channels += codec->adds_alpha && !(colour & PNG_COLOR_MASK_ALPHA);
    /* The samples are held twice while they become an array. */
    if (host_check_room("decoding them",
                        (size_t)width * height * channels * (depth == 16 ? 4 : 2)) != STATUS_OK)
        return FAIL("it has %u by %u pixels, and %s", width, height, status_message());
    if (colour == PNG_COLOR_TYPE_PALETTE)
        libpng.png_set_palette_to_rgb(png);
    else if (depth < 8)
        libpng.png_set_expand_gray_1_2_4_to_8(png);
    if (codec->adds_alpha) {
        libpng.png_set_tRNS_to_alpha(png);
        libpng.png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    }
    use_native_byte_order(png);
    image->dtype = dtype_of(depth == 16 ? DTYPE_UINT16 : DTYPE_UINT8);
    image->shape = (Shape){.extent = {height, width}};
    return STATUS_OK;
}

static Status decode(Codec *codec, Image *image) {
    TRY(prepare(codec,
                libpng.png_create_read_struct(PNG_LIBPNG_VER_STRING, codec, on_error, on_warning)));
    png_structp png = codec->png;
    libpng.png_set_read_fn(png, codec, take_input);
    TRY(read_header(codec, image));
    int passes = libpng.png_set_interlace_handling(png);
    libpng.png_read_update_info(png, codec->info);
    image->shape.extent[2] = libpng.png_get_channels(png, codec->info);
    image->shape.ndim = image->shape.extent[2] > 1 ? 3 : 2;
    image->samples = calloc((size_t)shape_size(&image->shape), image->dtype->itemsize);
    if (!image->samples)
        return FAIL_HOST_MEMORY();
    for (int pass = 0; pass < passes; pass++)
        for (int64_t row = 0; row < image->shape.extent[0]; row++)
            libpng.png_read_row(png, row_of(image, row), NULL);
    libpng.png_read_end(png, NULL);
    return STATUS_OK;
}

Status image_check_lead(const char *bytes, size_t count) {
    if (count == 0)
        return FAIL("the file is empty");
    if (bytes_start_with(bytes, count, "\xff\xd8"))
        return FAIL("this is a JPEG file, and only PNG can be read");
    if (!bytes_start_with(bytes, count, signature))
        return FAIL("not a PNG file: it does not begin with PNG's signature");
    return STATUS_OK;
}

Status image_decode(const char *bytes, size_t count, bool adds_alpha, Image *image) {
    TRY(image_check_lead(bytes, count));
    TRY(libpng_open());
    Codec codec = {.input = bytes, .input_left = count, .adds_alpha = adds_alpha};
    Status status = run(&codec, decode, image);
    libpng.png_destroy_read_struct(&codec.png, &codec.info, NULL);
    return status;
}

/* Encoding ------------------------------------------------------------------------------------- */

Status image_check(const Image *image) {
    const Shape *shape = &image->shape;
    if (image->dtype->id != DTYPE_UINT8 && image->dtype->id != DTYPE_UINT16)
        return FAIL("a PNG holds uint8 or uint16, not %s", image->dtype->name);
    if (shape->ndim < 2 || shape->ndim > 3 || channels_of(image) > MAX_CHANNELS ||
        shape_size(shape) == 0 || shape->extent[0] > PNG_UINT_31_MAX ||
        shape->extent[1] > PNG_UINT_31_MAX)
        return FAIL("a PNG cannot hold shape %s", shape_text(shape).text);
    return STATUS_OK;
}

static void give_output(png_structp png, png_bytep bytes, size_t count) {
    Codec *codec = libpng.png_get_io_ptr(png);
    if (codec->sink->write(codec->sink, bytes, count) != STATUS_OK)
        longjmp(codec->escape, 1);
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static Status encode(Codec *codec, Image *image) {
    static const int colours[MAX_CHANNELS] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                              PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    TRY(prepare(
        codec, libpng.png_create_write_struct(PNG_LIBPNG_VER_STRING, codec, on_error, on_warning)));
    png_structp png = codec->png;
    libpng.png_set_write_fn(png, codec, give_output, flush_nothing);
    libpng.png_set_IHDR(png, codec->info, (png_uint_32)image->shape.extent[1],
                        (png_uint_32)image->shape.extent[0], 8 * (int)image->dtype->itemsize,
                        colours[channels_of(image) - 1], PNG_INTERLACE_NONE,
                        PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    libpng.png_write_info(png, codec->info);
    use_native_byte_order(png);
    for (int64_t row = 0; row < image->shape.extent[0]; row++)
        libpng.png_write_row(png, row_of(image, row));
    libpng.png_write_end(png, NULL);
    return STATUS_OK;
}

Status image_encode(const Image *image, ByteSink *sink) {
    TRY(libpng_open());
    Codec codec = {.sink = sink};
    Image borrowed = *image;
    Status status = run(&codec, encode, &borrowed);
    libpng.png_destroy_write_struct(&codec.png, &codec.info);
    return status;
}
