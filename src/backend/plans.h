/* The latest Fourier plans of every back end. Any thread may call these functions. */
#ifndef GPUOPS_BACKEND_PLANS_H
#define GPUOPS_BACKEND_PLANS_H

#include "backend/algebra.h"

typedef struct FourierPlan {
    /* What it is for. */
    Device *device;
    Element element;
    Fourier fourier;
    unsigned variant; /* whatever else the back end's plans depend on */

    union {
        void *address;
        int number;
    } handle;
    size_t work_bytes;
    void (*destroy)(const struct FourierPlan *plan); /* NULL if it must last for good */
} FourierPlan;

/* If a plan for the same purpose is kept, moves it to *plan, for the caller's use alone. */
bool plan_take(FourierPlan *plan);

/* Keeps the plan, and destroys the least recently used one if there are too many. */
void plan_keep(const FourierPlan *plan);

#endif
