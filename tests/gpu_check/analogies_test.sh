#!/usr/bin/env bash
# analogies_test.sh SHEAF_BENCH_ANALOGIES
#
# Runs the script beside a stand-in for the trainer, whose vectors answer as many questions as the test chooses.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1" "$work/analogies"
cd "$work"

cat >sheaf-word2vec <<'END'
#!/usr/bin/env bash
if [[ $1 == evaluate ]]; then
  echo "total: 0.00% ($(<"$2") of 1000)"
  exit
fi
if [[ $SHEAF_BACKEND == cpu ]]; then right=$ON_CPU speed=2000000; else right=$ON_GPU speed=9000000; fi
[[ $right != fault ]] || { echo "the device is lost" >&2 && exit 1; }
echo "$right" >"$4"
echo "trained on 100 words at $speed words/s; 1.0 s in all" >&2
END
chmod +x sheaf-word2vec

# gives ON_GPU ON_CPU STATUS TEXT
gives() {
  local status=0
  ON_GPU=$1 ON_CPU=$2 SHEAF_BACKEND=cuda ./analogies text questions >output 2>&1 || status=$?
  if ((status != $3)) || ! grep -qF -- "$4" output; then
    cat output
    echo "FAILED: $1 beside $2 should give the status $3 and '$4', and gives the status $status"
    exit 1
  fi
}

gives 195 200 0 "| cbow | 1000 | 9.00 | 2.00 | 19.5% | 20.0% | within 1.5 | yes |"
gives 180 200 0 "| 18.0% | 20.0% | within 1.5 | no |"
gives 160 200 1 "over 3 points below"
gives 0 0 1 "too small to show a loss"
gives fault 200 1 "the device is lost"
