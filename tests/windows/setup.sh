#!/bin/sh
# Usage: setup.sh FOLDER [PYTHON]
# Makes a Wine prefix and a Windows Python in FOLDER, once. Then installs this checkout's wheel in
# FOLDER/venv with Windows' own pip. PYTHON is this machine's, and needs pip and build.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
python=${2:-python3}
in_wine() { sh "$here/wine.sh" "$folder" "$@"; }

recipe=$(cat "$here/setup.sh" "$here/wine.sh" "$here/../../pyproject.toml" | cksum)
if [ "$(cat "$folder/recipe" 2>/dev/null)" != "$recipe" ]; then
    rm -rf "$folder/recipe" "$folder/prefix" "$folder/python" "$folder/venv" "$folder/wheels"
    CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --root-prefix "$folder/mamba" \
        --prefix "$folder/python" --platform win-64 --override-channels --channel conda-forge python=3.11
    in_wine winecfg -v win10
    # pydantic takes its random numbers from a library that Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -x c -o "$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll" - <<'C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long size) { return SystemFunction036(bytes, size); }
C
    in_wine "$folder/python/python.exe" -m venv --without-pip "Z:$folder/venv"
fi

rm -f "$folder"/wheels/diam_arena-*.whl
"$python" -m build --wheel --outdir "$folder/wheels" "$here/../.." >/dev/null
wheel=$(echo "$folder"/wheels/diam_arena-*.whl)
pip=$(echo "$folder"/python/Lib/ensurepip/_bundled/pip-*.whl)
install() { in_wine "$folder/venv/Scripts/python.exe" "Z:$pip/pip" --isolated install -q --no-compile --no-index "$@"; }

if [ ! -e "$folder/recipe" ]; then
    # pip reads markers for this machine, whatever the platform, so what only Windows needs is named.
    testing=$(grep -oE 'pytest(-timeout)?==[0-9.]+' "$here/../../pyproject.toml")
    "$python" -m pip download --quiet --disable-pip-version-check --platform win_amd64 --python-version 3.11 \
        --only-binary :all: --dest "$folder/wheels" "$wheel" colorama $testing
    # Under Wine, unpacking the libraries takes many times as long. Windows' pip then checks that none is missing.
    find "$folder/wheels" -name '*.whl' ! -name 'diam_arena-*' \
        -exec "$python" -m zipfile --extract {} "$folder/venv/Lib/site-packages" ';'
    install "Z:$wheel" $testing
    echo "$recipe" >"$folder/recipe"
else
    install --force-reinstall --no-deps "Z:$wheel"
fi
