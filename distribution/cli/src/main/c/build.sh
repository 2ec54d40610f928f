#!/bin/sh
# build.sh FOLDER [FLAGS]: builds the demo's tool for this machine, and for aarch64 if a compiler is
# installed. Without one the build still succeeds, and the demo skips the rungs that run aarch64.
set -eu
out=$1
shift
mkdir -p "$out"
set -- -std=gnu11 -Os -s -static "$@" "$(dirname "$0")/nosy-count.c"
gcc "$@" -o "$out/nosy-count"
if [ "$(uname -m)" = aarch64 ]; then
  cp "$out/nosy-count" "$out/nosy-count-aarch64"
elif [ -f "$(aarch64-linux-gnu-gcc -print-file-name=libc.a 2>/dev/null)" ]; then
  aarch64-linux-gnu-gcc "$@" -o "$out/nosy-count-aarch64"
fi
