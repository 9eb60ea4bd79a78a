/* Copies a matrix that was made on the device to the host. */
#pragma once
#include "mirror.h"

/* These two leave device errors for DeviceCheck(). The second gives the columns and values of a scalar matrix. */
void DownloadIndices(Device *device, PetscInt host[], const int *indices, size_t count);
void DownloadEntries(Device *device, const Matrix *matrix, PetscInt colidx[], PetscScalar values[]);

/* Gives a sequential AIJ matrix, which has its sizes, the entries of `gpu`, and assembles it. `gpu` moves into the matrix's mirror. A
   device error is raised as one of `operation`. If memory has run out, the matrix is unchanged. */
PetscErrorCode MatDownload(Mat A, Mirror *gpu, const char operation[]);
