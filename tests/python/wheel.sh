#!/usr/bin/env bash
# Builds a wheel, installs it in a new environment, and uses it away from the checkout.
# Usage: wheel.sh PYTHON SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
python=$1 source=$2 build=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The system's NumPy and pip serve, the objects are kept, and nothing is optimised: all for speed.
"$python" -m venv --system-site-packages --without-pip venv
pip=(venv/bin/python -m pip --quiet --disable-pip-version-check)
"${pip[@]}" wheel --no-deps --config-settings=build-dir="$build" \
    --config-settings=cmake.build-type=None "$source"
"${pip[@]}" install --no-index clweave-*-cp311-abi3-linux_*.whl

# Only the loader and the C and C++ runtimes may come from the system.
package=$(echo venv/lib/python*/site-packages/clweave)
ldd "$package"/{clweave,_native.abi3.so} | grep ' => ' >libraries
if grep -Ev "/clweave\.libs/|lib(OpenCL|c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so" libraries; then
    exit 1
fi
test ! -e "$package"/../clweave.libs/libOpenCL.so.1
test -e "$package/py.typed" -a -e "$package/_native.pyi"

venv/bin/python "$source/demos/python/stencil.py" --size=96 --steps=20
version=$(venv/bin/python -c 'import clweave; print(clweave.__version__)')
venv/bin/clweave --version | grep -F "$version"
venv/bin/clweave devices
