#!/bin/bash
# check.sh BUILD: jobs, diff and check on a real GPU. Needs mpirun and PyTorch; leaves its traces in the working directory.
set -u
here=$(dirname "$(readlink -f "$0")")
whywait=$1/bin/whywait
samples=$1/samples
failures=0

record() { timeout 60 "$whywait" run -o "$1" -- "${@:2}" >"$1.log" 2>&1; }

# expect STATUS TEXT ARGUMENT...
expect() {
  local shown status
  shown=$("$whywait" "${@:3}" 2>&1)
  status=$?
  printf '\n$ whywait %s\n%s\n' "${*:3}" "$shown"
  if [[ $status != "$1" || $shown != *"$2"* ]]; then
    echo "FAILED: exit $status; expected $1 and \"$2\""
    failures=$((failures + 1))
  fi
}

record ranks mpirun --allow-run-as-root --oversubscribe -n 2 "$samples/halo_mpi" slow
expect 0 "MPI_Sendrecv (halo.cu:" report ranks

record slow "$samples/halo" slow
record slow-again "$samples/halo" slow
record fixed "$samples/halo" fixed
expect 0 "No change" diff slow slow-again
expect 0 "The predicted gain arrived" diff slow fixed

cp "$here/train.py" train.py
record clean python3 train.py
record clean-again python3 train.py
sed -i 's/total += loss$/total += loss.item()/' train.py
record item python3 train.py
expect 0 "Wrote" check --init --force clean
expect 0 "Passed" check clean-again
expect 1 "train.py:$(grep -n 'loss.item' train.py | cut -d: -f1)" check item

echo "$failures failed"
[[ $failures == 0 ]]
