! gpuaij for Fortran: the calls of gpuaij.h, each with an error code as its last argument.
!
! The module holds only interfaces and constants, so a program links nothing but libgpuaij and PETSc. A compiler that
! cannot read the installed gpuaij.mod makes its own from this file.
#include <petsc/finclude/petscmat.h>

! Older releases of PETSc name the type of a communicator MPI_Comm.
#if !defined(MPIU_Comm)
#define MPIU_Comm MPI_Comm
#endif

module gpuaij
  use, intrinsic :: iso_c_binding, only: c_int
  use petscmat
  implicit none

  character(len=*), parameter :: MATGPUAIJ = 'gpuaij', MATAIJGPU = 'aijgpu'
  character(len=*), parameter :: MATSEQAIJGPU = 'seqaijgpu', MATMPIAIJGPU = 'mpiaijgpu'
  character(len=*), parameter :: MATSOLVERGPU = 'gpu', MATCOLORINGGPU = 'gpu'
  character(len=*), parameter :: MATORDERINGMULTICOLOR = 'multicolor', MATORDERINGLEVELCOLOR = 'levelcolor'
  character(len=*), parameter :: PCGPUILU = 'gpuilu', PCGPUICC = 'gpuicc', PCGPUCHOLESKY = 'gpucholesky', PCGPUAMG = 'gpuamg'
  character(len=*), parameter :: KSPGPUCG = 'gpucg', KSPGPUBCGS = 'gpubcgs', KSPGPUGMRES = 'gpugmres'

  integer(c_int), parameter :: GPUAIJ_COLUMN_MAJOR = 0, GPUAIJ_ROW_MAJOR = 1

  interface
    subroutine GpuaijInitializePackage(ierr)
      import
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatCreateGpuaijFromCSR(comm, m, n, global_m, global_n, base, start, col, values, A, ierr)
      import
      MPIU_Comm, intent(in) :: comm
      PetscInt, intent(in) :: m, n, global_m, global_n, base, start(*), col(*)
      PetscScalar, intent(in) :: values(*)
      Mat, intent(inout) :: A
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatCreateGpuaijFromBSR(comm, bs, order, m, n, global_m, global_n, base, start, col, values, A, ierr)
      import
      MPIU_Comm, intent(in) :: comm
      integer(c_int), intent(in) :: order
      PetscInt, intent(in) :: bs, m, n, global_m, global_n, base, start(*), col(*)
      PetscScalar, intent(in) :: values(*)
      Mat, intent(inout) :: A
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatCreateGpuaijFromDense(comm, order, m, n, global_m, global_n, values, lda, tolerance, A, ierr)
      import
      MPIU_Comm, intent(in) :: comm
      integer(c_int), intent(in) :: order
      PetscInt, intent(in) :: m, n, global_m, global_n, lda
      PetscScalar, intent(in) :: values(*)
      PetscReal, intent(in) :: tolerance
      Mat, intent(inout) :: A
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatGpuaijSetValues(A, values, ierr)
      import
      Mat, intent(in) :: A
      PetscScalar, intent(in) :: values(*)
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatGpuaijGetRowCounts(A, counts, entries, ierr)
      import
      Mat, intent(in) :: A
      PetscInt, intent(inout) :: counts(*), entries
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatGpuaijGetCSR(A, base, start, col, values, ierr)
      import
      Mat, intent(in) :: A
      PetscInt, intent(in) :: base
      PetscInt, intent(inout) :: start(*), col(*)
      PetscScalar, intent(inout) :: values(*)
      PetscErrorCode, intent(out) :: ierr
    end subroutine

    subroutine MatGpuaijMult(A, alpha, x, beta, y, ierr)
      import
      Mat, intent(in) :: A
      PetscScalar, intent(in) :: alpha, x(*), beta
      PetscScalar, intent(inout) :: y(*)
      PetscErrorCode, intent(out) :: ierr
    end subroutine
  end interface
end module
