/* What NVRTC's output says about itself. It is a CUBIN or PTX, followed by the symbols of the
 * source's names from the last to the first, each between NULs. */
#ifndef GPUOPS_BACKEND_CUDA_IMAGE_H
#define GPUOPS_BACKEND_CUDA_IMAGE_H

#include "backend/elf.h"
#include "backend/inspector.h"

Status image_symbol_of(const Image *image, int index, const char **symbol);

/* Whether a CUBIN's symbol is a variable of the source's, rather than the compiler's own. */
bool image_is_variable(const ElfSymbol *symbol);

/* Appends the symbol of each such variable, with its NUL. */
void image_list_variables(const Text *binary, Text *symbols);

#endif
