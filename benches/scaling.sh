#!/usr/bin/env bash
# Weak scaling of `particles` on the CPU: 32,000 atoms and one thread for each rank, on 1 rank and on 8.
# The argument is the program, built with `--release --features mpi`. Any others are passed on to it.
set -euo pipefail

# Prints the atom-steps/s, after checking that the melt has kept its energy.
rate() {
  local ranks=$1 cells=$2
  shift 2
  mpirun -n "$ranks" "$@" --cells "$cells" --device cpu --threads 1 --steps 200 --thermo 0 2>&1 |
    awk '$1 == "200" && NF == 6 {energy = $5} /messages a step/ {print > "/dev/stderr"} /atom-steps/ {rate = $(NF - 1)}
      END {if (energy < -4.63 || energy > -4.61) exit 1; print rate}'
}

for _ in 1 2 3; do
  one=$(rate 1 20 "$@")
  eight=$(rate 8 40 "$@")
  awk "BEGIN {printf \"1 rank: $one, 8 ranks: $eight atom-steps/s, efficiency %.3f\n\", $eight / $one / 8}"
done
