# Sourced by every script: stops at the first error and works from the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

deps=$(realpath -ms "${WHYWAIT_DEPS:-.deps}")
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*" && exit 1; }
have() { command -v "$1" >/dev/null; }

# configure DIRECTORY cmake-argument...: a new directory gets Ninja and a unity build; an old one keeps its own choices.
configure() {
  local directory=$1 defaults=()
  shift
  if [[ ! -f $directory/CMakeCache.txt ]]; then
    defaults=(-DCMAKE_UNITY_BUILD=ON)
    if have ninja; then defaults+=(-G Ninja); fi
  fi
  cmake -S . -B "$directory" "${defaults[@]}" "$@"
}

# run_tests DIRECTORY ctest-argument...: many tests mostly sleep, so two run on each core.
run_tests() {
  ctest --test-dir "$@" --parallel "$((2 * CMAKE_BUILD_PARALLEL_LEVEL))" --output-on-failure --no-tests=error
}

# run_checks "every name" chosen-name...: calls check_NAME for those chosen, or for all.
run_checks() {
  local all=$1 chosen=("${@:2}") name
  ((${#chosen[@]} > 0)) || read -ra chosen <<<"$all"
  for name in "${chosen[@]}"; do
    [[ " $all " == *" $name "* ]] || fail "there is no check named $name, only: $all"
    say "Checking: $name"
    "check_$name"
  done
}

source scripts/lib/packages.sh
