#!/usr/bin/env bash
# Uses clweave from outside the checkout, in one of the ways that it is offered.
# Usage: install_test.sh BUILD PREFIX WAY. The way `stage` installs into PREFIX for the others.
set -euxo pipefail
build=$1 prefix=$2 way=$3
checkout=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout"/tests/install/consumer/* "$checkout/demos/vector_add.c" .

# check_programs FOLDER
check_programs() {
    [[ $("$1/from_c") == '11 22 33 44' ]]
    "$1/from_cpp" >printed
    [[ $(<printed) == '1 4 9 16' ]]
    [[ $("$1/from_c_static") == '11 22 33 44' ]]
    [[ $(readelf -d "$1/from_c") == *'[libclweave.so.0]'* ]]
    [[ $(readelf -d "$1/from_c_static") != *libclweave* ]]
}

build_with_cmake() {
    unset LD_LIBRARY_PATH PKG_CONFIG_PATH
    cmake -S . -B out "$@"
    cmake --build out --parallel 2
    check_programs out
}

case $way in
stage)
    rm -rf "$prefix"
    cmake --install "$build" --prefix "$prefix"
    [[ $(env -u LD_LIBRARY_PATH "$prefix/bin/clweave" --version) == *"$(pkg-config --modversion clweave)"* ]]
    [[ -s $prefix/share/man/man1/clweave.1 ]]
    ;;
pkg_config)
    read -ra shared <<<"$(pkg-config --cflags --libs clweave)"
    read -ra static <<<"$(pkg-config --static --cflags --libs clweave)"
    strict=(-Wall -Wextra -Wconversion -Wpedantic -Werror)
    cc -std=c11 "${strict[@]}" vector_add.c -o from_c "${shared[@]}"
    c++ -std=c++11 "${strict[@]}" squares.cpp -o from_cpp "${shared[@]}"
    cc vector_add.c -o from_c_static "${static[@]/-lclweave/-l:libclweave.a}"
    check_programs .
    ;;
find_package)
    build_with_cmake -DCMAKE_PREFIX_PATH="$prefix"
    ;;
fetch_content)
    build_with_cmake -DREPOSITORY="file://$checkout" -DCOMMIT="$(git -C "$checkout" rev-parse HEAD)"
    [[ $(find out/_deps/clweave-build -mindepth 1 -maxdepth 1 -type d ! -name CMakeFiles) == */src ]]
    ;;
debian_package)
    unset LD_LIBRARY_PATH
    cpack --config "$build/CPackConfig.cmake" -B .
    for package in libuv1 libhwloc libjansson libyaml libpng libtiff libjpeg libcsv libexpat \
        libopencl; do
        [[ $(dpkg-deb --field clweave_*.deb Depends) == *"$package"* ]]
    done
    dpkg-deb --extract clweave_*.deb root
    root/usr/bin/clweave devices
    build_with_cmake -DCMAKE_PREFIX_PATH="$scratch/root/usr"
    ;;
*)
    exit 2
    ;;
esac
