# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs whichever of these Debian packages are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. Needed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# unpack_package PACKAGE FOLDER: for one that would start a service if it were installed.
unpack_package() (
  mkdir -p "$2"
  cd "$2" || exit 1
  local download=(apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1")
  "${download[@]}" 2>/dev/null || { as_root apt-get update -qq && "${download[@]}"; }
  dpkg-deb --extract ./*.deb .
  rm ./*.deb
)

# What the programs and the tests link with, as Debian names it.
libraries=(libabsl-dev libgrpc++-dev libprotobuf-dev prometheus-cpp-dev libcurl4-openssl-dev zlib1g-dev libspdlog-dev
  libyaml-dev libcli11-dev nlohmann-json3-dev libssl-dev libsodium-dev libsqlite3-dev libgmp-dev libsystemd-dev
  libutf8proc-dev libpg-query-dev libprotobuf-c-dev libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev)

need_build_packages() {
  local x86_only=()
  [[ $(uname -m) != x86_64 ]] || x86_only=(libipsec-mb-dev)
  need_packages g++ cmake ninja-build pkgconf protobuf-compiler protobuf-compiler-grpc "${libraries[@]}" "${x86_only[@]}"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1
  shift
  need_build_packages
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING ${CI:+-DDUET_WERROR=ON} "$@" >/dev/null
}

# compile FOLDER [TARGET...]: a compiler can take over a gigabyte, so there is no more than one per core.
compile() {
  local folder=$1
  shift
  ninja -C "$folder" -j "$(nproc)" "$@"
}

# unit_tests FOLDER [CTEST_OPTION...]: most of them wait for a connection or a timer more than they compute.
unit_tests() {
  ctest --test-dir "$@" --parallel $((2 * $(nproc))) --output-on-failure --no-tests=error | grep -vE '^ +Start +[0-9]+:'
}

# Makes build/venv, with the Python packages that the tests, the benchmarks and the linters use, and Duet's own client.
need_python() {
  need_packages python3 python3-venv ca-certificates
  local install=(build/venv/bin/pip install --quiet --disable-pip-version-check)
  if ! cmp -s tests/requirements.txt build/venv/requirements.txt; then
    python3 -m venv --clear build/venv
    "${install[@]}" --no-compile -r tests/requirements.txt
    cp tests/requirements.txt build/venv/
  fi
  "${install[@]}" --no-build-isolation --no-deps --editable proto/python
}

# need_from_conda PROGRAM: puts one that Debian lacks on the PATH. It fails if there is no micromamba to get it with.
need_from_conda() {
  PATH=$PWD/build/$1/bin:$PATH
  command -v "$1" >/dev/null && return
  command -v micromamba >/dev/null &&
    micromamba create --quiet --yes --prefix "$PWD/build/$1" --channel conda-forge "$1" >/dev/null
}
