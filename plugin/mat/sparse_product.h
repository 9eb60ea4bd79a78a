/* Products of sequential sparse matrices on the device: MatMatMult(), MatPtAP() and their kin. */
#pragma once
#include "plugin/sys/compat.h"

/* Gives C our symbolic phase if the device takes C's product, and otherwise does nothing. */
PetscErrorCode MatProductSetFromOptions_SeqAIJGPU_Sparse(Mat C);
