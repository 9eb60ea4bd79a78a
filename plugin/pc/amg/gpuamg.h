/* The preconditioner gpuamg. */
#pragma once
#include "plugin/sys/compat.h"

PetscErrorCode PCCreate_GPUAMG(PC pc);
