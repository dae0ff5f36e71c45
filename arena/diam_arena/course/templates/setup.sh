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
{% if toolchains %}

# Ubuntu's own toolchains are too old for these starters. The students' user can reach this folder.
tools="$root/venv/toolchains"
mkdir -p "$tools/bin"
case "$(uname -m)" in
    aarch64) node_cpu=arm64 go_cpu=arm64 ;;
    *) node_cpu=x64 go_cpu=amd64 ;;
esac

is_at_least() {
    local oldest="$1" found
    shift
    found="$("$@" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1)" || return 1
    [ "$(printf '%s\n' "$oldest" "$found" | sort -V | head -n 1)" = "$oldest" ]
}

# TOOLCHAIN_MIRROR may name a place that has the same files.
unpack() {
    command -v curl >/dev/null || install_packages curl ca-certificates
    mkdir -p "$tools/$1"
    curl --fail --silent --show-error --location --retry 3 "${TOOLCHAIN_MIRROR:-$2}/$3" |
        tar -xz --no-same-owner --strip-components=1 -C "$tools/$1"
}

export PATH="$tools/bin:$PATH"
{% for language, (oldest, version) in toolchains.items() %}
{% set asking = {"javascript": "node --version", "go": "go version", "rust": "cargo --version"}[language] %}

if ! is_at_least {{ oldest }} {{ asking }}; then
{% if language == "javascript" %}
    unpack node https://nodejs.org/dist/v{{ version }} "node-v{{ version }}-linux-$node_cpu.tar.gz"
    ln -sf "$tools"/node/bin/* "$tools/bin"
{% elif language == "go" %}
    unpack go https://go.dev/dl "go{{ version }}.linux-$go_cpu.tar.gz"
    ln -sf "$tools"/go/bin/* "$tools/bin"
{% else %}
    host="$(uname -m)-unknown-linux-gnu"
    unpack rust https://static.rust-lang.org/dist "rust-{{ version }}-$host.tar.gz"
    bash "$tools/rust/install.sh" --prefix="$tools" --components="rustc,cargo,rust-std-$host" --disable-ldconfig
    rm -r "$tools/rust"
{% endif %}
    hash -r
    is_at_least {{ oldest }} {{ asking }}
fi
{% endfor %}

{% endif %}
"$root/venv/bin/python" -m pip install -r "$root/source/requirements.txt"
packages="$("$root/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
cp -r "$root/source/packages/." "$packages"
"$root/venv/bin/python" -m compileall -q "$packages/diam_protocol" "$packages/diam_arena"
chmod -R a+rX "$packages/diam_protocol"
chmod go= "$packages/diam_arena" "$packages/diam_sample_bots"
