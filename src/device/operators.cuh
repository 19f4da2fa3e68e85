// The built-in operations, with NumPy's results. gpuops::op::NAME takes single values of one
// promoted type, and is defined for every input; gpuops::lanewise::NAME works on a block.
#pragma once

#include "gpuops/operators/arithmetic.cuh"
#include "gpuops/operators/division.cuh"
#include "gpuops/operators/floating.cuh"
#include "gpuops/operators/indexing.cuh"
#include "gpuops/operators/lanewise.cuh"
#include "gpuops/operators/ordering.cuh"
#include "gpuops/operators/trigonometry.cuh"
#include "gpuops/prelude.cuh"
