/* Finds and opens devices by name. No driver starts until one of these is called. */
#ifndef GPUOPS_BACKEND_DEVICES_H
#define GPUOPS_BACKEND_DEVICES_H

#include "backend/backend.h"

/* "cpu", "emulator", "cuda", "cuda:N", "nvrtc" or "nvrtc:sm_NN". */
Status device_open(const char *name, Device **device);

/* GPUOPS_DEVICE if set; else the first GPU, if it can work; else the CPU. A GPU with no NVRTC
 * can work only from a pack, and if it is passed over that gets one warning on stderr. */
Status device_open_default(bool has_pack, Device **device);

/* Fails, and says why, if kernels cannot be compiled for the device. */
Status device_check_compiler(Device *device);

/* Appends the name of each device that opens, GPUs first, each followed by a newline. */
void device_list(bool has_pack, Text *out);

/* Appends a report on every back end: its devices, or why it has none. */
void device_report(Text *out);

#endif
