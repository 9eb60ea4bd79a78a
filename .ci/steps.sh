# shellcheck shell=bash
# The steps of .ci/run. Each runs in a shell of its own, and installs what it needs.

# shellcheck source=scripts/setup.sh
source scripts/setup.sh

[[ ! -d ../shared/matrices ]] || export GPUAIJ_MATRICES=../shared/matrices
export GPUAIJ_WERROR=ON GPUAIJ_WATCH=malloc
# The oldest architecture and the tested one: each takes most of a minute to compile.
export CUDAARCHS=${CUDAARCHS:-75-real;90}

# Tests that take long, and that one build is enough for.
once='clone|example_cholesky|refusals|petsc_tests|sharing/(8|16)'

# The tracked files that have the extension, or name the interpreter: sources EXTENSION INTERPRETER
sources() {
  { git ls-files -z "*.$1"; git grep -lzE "^#!.*[/ ]$2\b" -- ':!*.md' || (($? == 1)); } | sort -zu
}

use_python() {
  install_missing python3-venv python3-petsc4py-real
  /usr/bin/python3 -m venv "$build/venv"
  PATH=$build/venv/bin:$PATH
  pip install --quiet --requirement .ci/requirements.txt
}

# use_conda NAME PACKAGE...
use_conda() {
  export PETSC_DIR=$build/petsc-$1 PETSC_ARCH=
  [[ -e $PETSC_DIR/lib/libpetsc.so ]] || micromamba create --quiet --yes --prefix "$PETSC_DIR" --channel conda-forge "${@:2}"
}

# Moves to a further build, which is quick to compile: variant NAME [CMAKE OPTION...]
variant() {
  build+=/$1
  configure -DCMAKE_BUILD_TYPE=MinSizeRel -DGPUAIJ_WERROR=ON -DGPUAIJ_CUDA=OFF -DGPUAIJ_FORTRAN=OFF "${@:2}"
}

# Tests the current build. Those that match the first pattern must not be skipped: run_tests PATTERN [CTEST OPTION...]
run_tests() {
  GPUAIJ_BUILD=$build scripts/test --no-tests=error --output-junit "$build/tests.xml" "${@:2}"
  if grep -E "name=\"host/($1)[^>]*status=\"notrun\"" "$build/tests.xml"; then
    echo "These tests were skipped, although what they need was installed" >&2
    return 1
  fi
}

step_lint() {
  install_missing git clang-format-14 shellcheck
  use_python
  git ls-files -z '*.c' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run --Werror
  sources sh '(ba)?sh' | xargs -0 shellcheck
  sources py 'python3?' | xargs -0 ruff format --check
  sources py 'python3?' | xargs -0 ruff check
  sources py 'python3?' | xargs -0 mypy
}

step_debian() {
  unset PETSC_DIR PETSC_ARCH
  install_missing git iproute2 libpetsc{-complex,64-real}"$(petsc_release)"
  use_python
  nvcc --version
  run_tests 'python|other_petsc|clone|ksp_|snes_'
}

# Clang cannot read this toolkit's headers, so the kernels' row functions are checked as the host executor compiles them.
step_tidy() {
  install_missing git clang-tidy-14 libomp-14-dev
  [[ -e $build/compile_commands.json ]] || configure
  git ls-files -z '*.c' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-14 -p "$build" --quiet
}

step_sanitizers() {
  install_missing clang-14 libclang-rt-14-dev llvm-14
  variant sanitizers -DCMAKE_C_COMPILER=clang-14 -DGPUAIJ_SANITIZE=ON
  run_tests fuzz_reader --exclude-regex "$once" --tests-regex '/1$|/(product|ilu|solves|assembly|reader|cholesky_nested)/3$'
}

step_complex() {
  unset PETSC_DIR PETSC_ARCH
  install_missing "libpetsc64-complex$(petsc_release)-dev"
  PETSC_DIR=$(echo "/usr/lib/petscdir/petsc64-$(petsc_release)"/*-complex)
  export PETSC_DIR
  variant complex -DGPUAIJ_TUTORIALS=
  run_tests cholesky --exclude-regex "$once" --tests-regex '/[13]$'
}

step_conda() {
  use_conda 3.26 'petsc=3.26.*=real*' mpich
  variant conda -DGPUAIJ_TUTORIALS=
  run_tests cholesky --exclude-regex "$once"
}

# Without a GPU's driver these programs link, and do not start.
step_cuda_petsc() {
  use_conda cuda 'petsc=3.24.*=cuda13*'
  variant cuda_petsc -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined
  build gpuaij-solve gpuaij-bench{,-arrays,-cholesky}
}
