/* The diagonal of a sequential gpuaij matrix. */
#pragma once
#include "plugin/sys/compat.h"

PetscErrorCode MatGetDiagonal_SeqAIJGPU(Mat A, Vec diagonal);
