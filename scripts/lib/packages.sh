# Installs what is missing: from apt with root or sudo, otherwise from conda-forge into .deps/.

build_packages=(g++ cmake ninja-build libfmt-dev libspdlog-dev libcli11-dev rapidjson-dev libsqlite3-dev zlib1g-dev
  libdw-dev libelf-dev liblzma-dev libbz2-dev libzstd-dev)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev binutils python3 libopenmpi-dev openmpi-bin)

# apt_install package...: fails if one is missing and cannot be installed. Asks for no password if none is missing.
apt_install() {
  have apt-get || return 1
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    have sudo && { sudo -n true 2>/dev/null || sudo -v; } || return 1
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  # One unreachable third-party source fails the update, but not the installation.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_packages() { apt_install "$@" || fail "this needs Debian's or Ubuntu's packages: $*"; }

conda_program() { type -P micromamba || type -P mamba || type -P conda; }

# conda_prefix NAME package...: makes .deps/NAME unless it was made from the same packages.
conda_prefix() {
  local prefix=$deps/$1 conda
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]] || return 0
  conda=$(conda_program) || fail "this needs micromamba, mamba or conda on PATH, to install: $*"
  say "Installing into $prefix: $*"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null ||
    fail "$conda could not install those packages"
  echo "$*" >"$prefix/.packages"
}

# prepare_build package...: provides a compiler and the libraries, and with apt these packages too.
prepare_build() { need_packages "${build_packages[@]}" "$@"; }

# Points the tests at whatever scripts/install-guests has installed.
use_guests() {
  local name variable
  for name in pythons mpich cupti12; do
    variable=WHYWAIT_TEST_${name^^}
    [[ -v $variable || ! -d $deps/$name ]] || export "$variable=$deps/$name"
  done
}
