#!/usr/bin/env bash
# exports_test.sh LIBRARY
#
# The library exports the symbols of exports.txt, and no others. Programs that are already built call them, so
# removing a line needs a new soname.
set -euo pipefail
export LC_ALL=C

if ! diff "$(dirname "$0")/exports.txt" <(nm --dynamic --defined-only --just-symbols "$1" | sort) |
  sed -En 's/^< (.*)/lost: \1/p; s/^> (.*)/new:  \1/p'; then
  echo "The exports differ from exports.txt. c++filt spells the names out."
  exit 1
fi
