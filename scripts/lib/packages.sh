# Installs what is missing: from apt with root or sudo, otherwise from conda-forge into .deps/.

library_packages=(libfmt-dev libspdlog-dev libcli11-dev rapidjson-dev libsqlite3-dev zlib1g-dev libdw-dev libelf-dev
  liblzma-dev libbz2-dev libzstd-dev)
build_packages=(g++ cmake ninja-build "${library_packages[@]}")
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev binutils python3 libopenmpi-dev openmpi-bin libjemalloc2
  xz-utils)
page=analyzer/report/html
packaging=$deps/packaging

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
  [[ $prefix != *' '* ]] || fail "conda's programs do not work in a path with a space: set WHYWAIT_DEPS to another directory"
  [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]] || return 0
  conda=$(conda_program) || fail "this needs micromamba, mamba or conda on PATH, to install: $*"
  [[ ! -e $prefix || -f $prefix/.packages || $deps -ef .deps ]] || fail "$prefix is in the way: remove it first"
  say "Installing into $prefix: $*"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null ||
    fail "$conda could not install those packages"
  echo "$*" >"$prefix/.packages"
}

# Makes environment.yml's environment, whose tools and libraries alone are then used. Activating it would also add
# conda's compiler flags.
use_conda_environment() {
  local prefix=$deps/conda packages
  [[ $(uname -m) == x86_64 ]] || fail "environment.yml is for x86-64. On $(uname -m), install: ${build_packages[*]}"
  mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^  - //p' environment.yml)
  conda_prefix conda "${packages[@]}"
  export PATH=$prefix/bin:$PATH CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
  export CUDAHOSTCXX=$CXX CUDAToolkit_ROOT=$prefix CMAKE_PREFIX_PATH=$prefix:$prefix/targets/x86_64-linux
  unset CPATH LIBRARY_PATH CFLAGS CXXFLAGS LDFLAGS
}

built_with_conda() { grep -qsF "$deps/conda/" build/CMakeCache.txt; }

# prepare_build package...: provides build/ with a compiler and the libraries, and with apt these packages too.
prepare_build() {
  if [[ ${WHYWAIT_PACKAGES:-} != conda ]] && ! built_with_conda; then
    if apt_install "${build_packages[@]}" "$@"; then return; fi
    conda_program >/dev/null ||
      fail "the libraries cannot be installed: that needs apt with root or sudo, or micromamba, mamba or conda on PATH"
  fi
  use_conda_environment
  # conda-forge's last static SQLite, which cannot share an environment with today's packages.
  conda_prefix sqlite --no-deps sqlite=3.32.3=hcee41ef_0
  CMAKE_PREFIX_PATH=$deps/sqlite:$CMAKE_PREFIX_PATH
  if [[ -f build/CMakeCache.txt ]] && ! built_with_conda; then
    say "build/ was configured for another compiler: configuring it afresh, with its settings kept in CMakeCache.old"
    mv build/CMakeCache.txt build/CMakeCache.old
    rm -rf build/CMakeFiles
  fi
}

install_mypy() { conda_prefix mypy mypy=2.3; }

install_packaging_tools() {
  conda_prefix packaging python=3.12 pip python-build scikit-build-core=1 auditwheel patchelf
}

install_page_tools() {
  local version
  version=$(node --version 2>/dev/null) || version=v0
  [[ $version =~ ^v([0-9]+) ]]
  if ((BASH_REMATCH[1] < 20)) || ! have npm; then conda_prefix node nodejs=22; fi
  use_test_tools
  [[ $page/node_modules/.package-lock.json -nt $page/package-lock.json ]] || npm --prefix "$page" ci --no-audit --no-fund
}

# Points the tests at whatever scripts/install-test-tools has installed.
use_test_tools() {
  local name variable
  [[ ! -d $deps/node ]] || export PATH=$deps/node/bin:$PATH
  for name in pythons mpich cupti12 cupti13 pandas mypy; do
    variable=WHYWAIT_TEST_${name^^}
    [[ -v $variable || ! -d $deps/$name ]] || export "$variable=$deps/$name"
  done
}
