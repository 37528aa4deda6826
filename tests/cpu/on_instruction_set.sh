#!/usr/bin/env bash
# on_instruction_set.sh COMMAND...
#
# Runs the command if the processor has the instruction set that SHEAF_CPU_TARGET names, and otherwise reports a skip:
# the variable is only a cap, so the command would test a lower set again. The plugin is not asked, since one that
# overlooked a set would then skip its own tests.
set -euo pipefail

flags=()
case $SHEAF_CPU_TARGET in
  avx2) flags=(avx2 fma bmi2) ;;
  avx512) flags=(avx2 fma bmi2 avx512vl avx512dq avx512bw) ;;
esac

processor=$(</proc/cpuinfo)
for flag in "${flags[@]}"; do
  if [[ $processor != *" $flag"[[:space:]]* ]]; then
    echo "SKIPPED: the processor lacks $flag"
    exit
  fi
done
exec "$@"
