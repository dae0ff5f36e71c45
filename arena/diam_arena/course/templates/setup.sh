#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Written by Diam Arena {{ version }}.
set -euo pipefail
umask 022
root="${AUTOGRADER_ROOT:-/autograder}"

install_packages() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# It must be the system's own Python, because the students' bots run it as another user.
find_python() {
    for python in /usr/bin/python3 /usr/bin/python3.11; do
        "$python" -c 'import ensurepip, tomllib' 2>/dev/null && return 0
    done
    return 1
}

if ! find_python; then
    # Ubuntu 22.04's python3 is 3.10, which is too old.
    install_packages python3-venv
    find_python || { install_packages python3.11-venv && find_python; }
fi
{% if apt %}

install_packages {{ apt | join(" ") }}
{% endif %}
{% if cpp %}
# Newer releases package the C++ headers apart.
for package in cppzmq-dev libmsgpack-cxx-dev; do
    if apt-cache show "$package" 2>/dev/null | grep '^Package:' >/dev/null; then install_packages "$package"; fi
done
{% endif %}

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install -r "$root/source/requirements.txt"
packages="$("$root/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
cp -r "$root/source/packages/." "$packages"
"$root/venv/bin/python" -m compileall -q "$packages/diam_protocol" "$packages/diam_arena"
chmod -R a+rX "$packages/diam_protocol"
chmod go= "$packages/diam_arena" "$packages/diam_sample_bots"
