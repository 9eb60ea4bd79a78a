"""The Spack recipe, which builds the clone that it lies in."""

from pathlib import Path

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Gpuaij(CMakePackage, CudaPackage):
    """A PETSc plugin with sparse matrices, factorizations and Krylov methods on NVIDIA GPUs."""

    git = Path(__file__).resolve().parents[6].as_uri()

    # Scotch, under CeCILL-C, becomes part of the library if it was built as an archive.
    license("BSD-2-Clause")

    version("main", branch="main")

    variant("fortran", default=False, description="Build the Fortran module")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("petsc@3.18:3.26 +mpi +double +shared")
    depends_on("petsc +fortran +fortran-bindings", when="+fortran")
    depends_on("mpi")
    depends_on("blas")
    depends_on("scotch@7:")
    depends_on("cuda@12:", when="+cuda")

    def cmake_args(self) -> "list[str]":
        args = [
            self.define("PETSC_DIR", self.spec["petsc"].prefix),
            self.define("PETSC_ARCH", ""),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("BLAS_LIBRARIES", self.spec["blas"].libs.joined(";")),
            self.define("GPUAIJ_PROGRAMS", False),
            self.define_from_variant("GPUAIJ_CUDA", "cuda"),
            self.define_from_variant("GPUAIJ_FORTRAN", "fortran"),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            args.append(self.define("CMAKE_CUDA_ARCHITECTURES", self.spec.variants["cuda_arch"].value))
        return args
