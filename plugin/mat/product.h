/* The products of a gpuaij matrix, or of its transpose, with vectors and with other matrices. */
#pragma once
#include "plugin/sys/compat.h"

PetscErrorCode MatMult_AIJGPU(Mat A, Vec x, Vec y);
PetscErrorCode MatMultAdd_AIJGPU(Mat A, Vec x, Vec addend, Vec y);
PetscErrorCode MatMultTranspose_AIJGPU(Mat A, Vec x, Vec y);
PetscErrorCode MatMultTransposeAdd_AIJGPU(Mat A, Vec x, Vec addend, Vec y);

/* A product with a dense matrix, or of sequential sparse ones, runs on the device. Every other product of matrices is plain AIJ's. */
PetscErrorCode MatProductSetFromOptions_AIJGPU(Mat C);
