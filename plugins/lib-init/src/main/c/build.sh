#!/bin/sh
# build.sh FOLDER [FLAGS]: builds a static init for this machine, and for each other that has a compiler.
set -eu
out=$1
shift
mkdir -p "$out"
for machine in x86_64 aarch64; do
  compiler=$machine-linux-gnu-gcc
  if [ "$machine" = "$(uname -m)" ]; then
    compiler=gcc
  elif ! command -v "$compiler" >/dev/null; then
    continue
  fi
  "$compiler" -std=gnu11 -O2 -pthread -static -s -fstack-protector-strong -Wl,--gc-sections "$@" \
    -o "$out/init-$machine" "$(dirname "$0")"/*.c
done
