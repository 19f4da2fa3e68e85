/* PNG images. Samples pass unchanged, whatever gamma or colour profile a file declares. */
#ifndef GPUOPS_IO_IMAGE_H
#define GPUOPS_IO_IMAGE_H

#include "array/dtype.h"
#include "array/layout.h"
#include "io/bytes.h"

typedef struct {
    const Dtype *dtype; /* uint8 or uint16 */
    Shape shape;        /* {rows, columns} or {rows, columns, channels} */
    void *samples;      /* in row-major order */
} Image;

/* Fails unless a PNG file begins with these bytes. */
Status image_check_lead(const char *bytes, size_t count);

/* Takes any bytes. Start the image from {0}, and free its samples whatever the result. A palette
 * becomes RGB or RGBA, and grey of under 8 bits is scaled to 8. With `adds_alpha`, an image
 * with no alpha gets one, which is opaque but for any colour that the file calls transparent. */
Status image_decode(const char *bytes, size_t count, bool adds_alpha, Image *image);

/* Fails unless a PNG can hold such an image. It does not look at the samples. */
Status image_check(const Image *image);

/* For an image that has passed image_check. */
Status image_encode(const Image *image, ByteSink *sink);

#endif
