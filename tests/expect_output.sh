#!/usr/bin/env bash
# expect_output.sh STATUS PATTERN COMMAND...
#
# The command must end with this status, and what it prints, less its last newlines, must match the extended regular
# expression. CTest's own PASS_REGULAR_EXPRESSION would ignore the status.
set -euo pipefail

status=0
output=$("${@:3}" 2>&1) || status=$?
printf '%s\n' "$output"
if ((status != $1)); then
  echo "The exit status is $status, not $1."
  exit 1
elif [[ ! $output =~ $2 ]]; then
  echo "The output does not match: $2"
  exit 1
fi
