#!/bin/bash
# Records the programs in this directory on a GPU and checks that each marked call is reported at its line.
# Usage: check.sh BUILD_DIRECTORY OUTPUT_DIRECTORY. Needs nvcc, Open MPI, and Python with PyTorch, CuPy and mpi4py.
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd) || exit 2
mkdir -p "$2" && cd "$2" || exit 2

# check SOURCE COMMAND...
check() {
  local source=$1 name=${1%.*}
  shift
  WHYWAIT_OUTPUT=$PWD/$name.traces LD_PRELOAD=$build/lib/libwhywait.so timeout 120 "$@" &&
    "$build/bin/whywait" resolve "$name.traces" &&
    "$build/tests/symbols/check_sites" "$here/$source" "$name.traces"
}

# check_cuda NAME LAUNCHER...
check_cuda() {
  local name=$1
  shift
  # shellcheck disable=SC2046
  { [ -x "$name" ] || nvcc -O2 -g -DOMPI_SKIP_MPICXX "$here/$name.cu" -o "$name" $(mpicc -showme:incdirs | sed 's/[^ ]*/-I&/g') \
    $(mpicc -showme:libdirs | sed 's/[^ ]*/-L&/g') -Xlinker --as-needed -lmpi; } && check "$name.cu" "$@" "./$name"
}

two_ranks=(mpirun --allow-run-as-root --oversubscribe -n 2)
pids=()
check_cuda native > native.log 2>&1 & pids+=($!)
check_cuda exchange "${two_ranks[@]}" > exchange.log 2>&1 & pids+=($!)
check training.py python3 "$here/training.py" > training.log 2>&1 & pids+=($!)
check arrays.py "${two_ranks[@]}" python3 "$here/arrays.py" > arrays.log 2>&1 & pids+=($!)
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
cat native.log exchange.log training.log arrays.log
exit $status
