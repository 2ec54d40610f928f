#!/bin/sh
# Usage: build-c.sh SOURCES NAME [FLAGS]
# Compiles the C files in the folder SOURCES into NAME-MACHINE, for this machine and for each other
# architecture whose cross compiler and C library are installed. It says which ones it leaves out,
# in lines that ./aegis reads. An output that is up to date is kept.
set -eu
sources=$1
name=$2
shift 2

# GCC prints the bare name of a library that it cannot find.
has_static_libc() {
  [ -f "$("$1" -print-file-name=libc.a 2>/dev/null)" ]
}

cross_packages() {
  case $1 in
  aarch64) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
  x86_64) echo gcc-x86-64-linux-gnu libc6-dev-amd64-cross ;;
  esac
}

mkdir -p "$(dirname "$name")"
for machine in x86_64 aarch64; do
  if [ -f "$name-$machine" ] && [ -z "$(find "$sources" "$0" -newer "$name-$machine")" ]; then
    continue
  fi
  compiler=$machine-linux-gnu-gcc
  if [ "$machine" = "$(uname -m)" ]; then
    compiler=gcc
  elif ! has_static_libc "$compiler"; then
    rm -f "$name-$machine"
    echo "build-c.sh: left out ${name##*/}-$machine, because $compiler or its C library is not installed." \
      "On Debian or Ubuntu: sudo apt-get install $(cross_packages "$machine")" >&2
    continue
  fi
  "$compiler" -std=gnu11 -O2 -s -fstack-protector-strong -Wl,--gc-sections "$@" \
    -o "$name-$machine" "$sources"/*.c && continue
  case " $* " in
  *" -static "*)
    if command -v "$compiler" >/dev/null && ! has_static_libc "$compiler"; then
      echo "build-c.sh: ${name##*/} cannot be linked statically, because the static C library (libc.a) is not installed." \
        "On Fedora or RHEL: sudo dnf install glibc-static. On Debian or Ubuntu: sudo apt-get install libc6-dev" >&2
    fi
    ;;
  esac
  exit 1
done
