# shellcheck shell=bash
# Sourced by the scripts that need a build: installs what is missing, and builds in $build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath --canonicalize-missing "${GPUAIJ_BUILD:-$root/build}")

install_missing() {
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# With PETSC_DIR set, that PETSc is used instead of the distribution's.
install_requirements() {
  local packages=(build-essential cmake pkg-config libscotch-dev libblas-dev)
  [[ ${PETSC_DIR:-} ]] || packages+=(petsc-dev)
  install_missing "${packages[@]}"
}

# As it stands in the names of the distribution's packages.
petsc_release() {
  pkg-config --modversion PETSc | cut -d. -f1,2
}

install_tutorials() {
  [[ ${PETSC_DIR:-} ]] || install_missing "libpetsc$(petsc_release)-dev-examples"
}

configure() {
  cmake -S "$root" -B "$build" "$@"
}

build() {
  cmake --build "$build" --parallel "$(nproc)" --target "$@"
}
