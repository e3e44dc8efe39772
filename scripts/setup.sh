# shellcheck shell=bash
# Sourced by the scripts that install packages and build. It moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Kernels are read with Clang 15 or newer. Where the plain package is older, or would bring a second
# LLVM, this is the one that PoCL is built on.
case $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null) in
bookworm | jammy) clang_package=clang-15 ;;
noble) clang_package=clang-16 ;;
*) clang_package=clang ;;
esac

# shellcheck disable=SC2034 # each script takes the lists that it needs
{
    build_packages=(gcc libc6-dev cmake ninja-build pkgconf ocl-icd-opencl-dev pocl-opencl-icd
        libuv1-dev libhwloc-dev libjansson-dev libyaml-dev libpng-dev libtiff-dev libjpeg-dev
        libcsv-dev libexpat1-dev "$clang_package")
    test_packages=(g++ git file dpkg-dev libcmocka-dev oclgrind libopenmpi-dev openmpi-bin
        libclblast-dev libstarpu-dev python3 python3-numpy python3-pil python3-jsonschema python3-yaml
        python3-dev python3-pip python3-venv python3-pytest python3-tifffile iproute2)
}

# Installs those of the named packages that are missing, through sudo unless run by root.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here; the build needs this system's equivalents of: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >/dev/null
}

# Node.js often comes from elsewhere, with an npm of its own that the package would conflict with.
install_npm() {
    command -v npm >/dev/null || install_packages npm
}

# A second driver to test on. It is proprietary, so it stays in build/ and nothing of it is shipped.
install_intel_runtime() {
    [[ ! -d build/intel/etc/OpenCL/vendors ]] || return 0
    if [[ $(uname -m) != x86_64 ]] || ! command -v micromamba >/dev/null ||
        ! micromamba create -qy -p "$PWD/build/intel" --override-channels -c conda-forge intel-opencl-rt; then
        rm -rf build/intel
        echo "The tests on Intel's CPU runtime are left out: it needs x86-64, micromamba and conda-forge" >&2
    fi
}

# configure FOLDER [CMAKE OPTION]...: a folder that is already configured keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING
}

# build FOLDER
build() {
    cmake --build "$1" --parallel "$(nproc)"
}

# build_quietly FOLDER: shows the progress on one line, and all else that the build says as it is.
build_quietly() {
    local line progress='^\[ *([0-9]+%|[0-9]+/[0-9]+)\] '
    local rewind=''
    [[ ! -t 1 ]] || rewind=$'\r\e[K'
    [[ $rewind ]] || echo Building
    build "$1" 2>&1 | while IFS= read -r line; do
        if [[ $line =~ $progress ]]; then
            printf %s "${rewind:+${rewind}Building ${BASH_REMATCH[1]}}"
        elif [[ $line != 'ninja: no work to do.' ]]; then
            printf '%s%s\n' "$rewind" "$line"
        fi
    done
    printf %s "$rewind"
}

# run_tests FOLDER [CTEST OPTION]...
run_tests() {
    ctest --test-dir "$@" --parallel "$(nproc)" --output-on-failure --no-tests=error
}
