#!/bin/sh
# Usage: wine.sh FOLDER PROGRAM [ARGUMENT...]
# Runs a Windows program in the Wine that setup.sh made in FOLDER, with no network but loopback.
# Whatever it starts ends with it, because the process namespace does.
set -eu
folder=$1
shift
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEPATH="Z:$folder/python;Z:$folder/python/Library/bin"
# NumPy calls functions that Wine's C runtime lacks. The rest spares Wine its prompts, menus and debugger.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
unset DISPLAY WAYLAND_DISPLAY PYTHONPATH PYTHONHOME PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE
exec bwrap --dev-bind / / --proc /proc --unshare-net --unshare-pid --die-with-parent \
    sh -c 'wine "$@"; status=$?; wineserver --kill; wineserver --wait; exit $status' sh "$@"
