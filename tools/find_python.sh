#!/bin/sh
# Usage: find_python.sh VERSION FOLDER
# Print the path of that Python: from PATH, from pyenv, or else installed in FOLDER by micromamba.
set -eu
version=$1 folder=$2

# Each is run, since pyenv's shims exist even for versions that are not active, and Debian's
# Python cannot make a virtual environment without a further package.
for python in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python \
    "$folder/bin/python"; do
    if "$python" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null; then
        exit
    fi
done

if ! command -v micromamba >/dev/null; then
    echo "No Python $version with venv was found. Put python$version on PATH," \
        "or install it with pyenv, or install micromamba." >&2
    exit 1
fi
folder=$(realpath -m "$folder")
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "python=$version" >&2
echo "$folder/bin/python"
