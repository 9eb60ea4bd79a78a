/* The matrix types seqaijgpu and mpiaijgpu. */
#pragma once
#include "plugin/compat.h"

PetscErrorCode MatCreate_SeqAIJGPU(Mat A);
PetscErrorCode MatCreate_MPIAIJGPU(Mat A);
PetscErrorCode MatConvertFrom_AIJGPU(Mat A, MatType type, MatReuse reuse, Mat *B);

/* Composes BAIJ's preallocation calls on an AIJ matrix, or removes them. */
PetscErrorCode MatComposeBlockPreallocation(Mat A, PetscBool parallel, PetscBool compose);
