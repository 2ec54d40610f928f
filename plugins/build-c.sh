#!/bin/sh
# Usage: build-c.sh SOURCES NAME [FLAGS]
# Compiles the C files in the folder SOURCES into NAME-MACHINE, for this machine and for each other
# architecture whose cross compiler is installed. An output that is up to date is kept.
set -eu
sources=$1
name=$2
shift 2
mkdir -p "$(dirname "$name")"
for machine in x86_64 aarch64; do
  compiler=$machine-linux-gnu-gcc
  if [ "$machine" = "$(uname -m)" ]; then
    compiler=gcc
  elif ! command -v "$compiler" >/dev/null; then
    continue
  fi
  if [ -f "$name-$machine" ] && [ -z "$(find "$sources" "$0" -newer "$name-$machine")" ]; then
    continue
  fi
  "$compiler" -std=gnu11 -O2 -s -fstack-protector-strong -Wl,--gc-sections "$@" \
    -o "$name-$machine" "$sources"/*.c
done
