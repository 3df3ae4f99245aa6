# Shared by the scripts in this folder, which run from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(g++ ccache cmake ninja-build pkg-config libcli11-dev libcsv-dev libdeflate-dev libeigen3-dev
  libexif-dev libfmt-dev libhdf5-dev libjpeg-dev libkainjow-mustache-dev liblapacke-dev libmatio-dev libopenblas-dev
  libpng-dev libsqlite3-dev libstb-dev libtbb-dev libtiff-dev libutf8proc-dev libwebp-dev libxxhash-dev
  nlohmann-json3-dev)
TEST_PACKAGES=(ca-certificates chromium dpkg-dev file git iproute2 libbenchmark-dev libgmock-dev libgtest-dev
  librapidcheck-dev python3-dev python3-venv)
# The wheel and the install from git build the library again, and find it in the cache.
export CCACHE_BASEDIR=$PWD CCACHE_SLOPPINESS=locale

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: make sure that you have the equivalents of $*" >&2
    return
  fi
  local missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  echo "Installing what is missing into build/venv: $*"
  build/venv/bin/pip install -q "$@"
}

configure() {
  # NVIDIA's installer leaves nvcc off the path.
  PATH=$PATH:/usr/local/cuda/bin cmake -S . -B build -G Ninja \
    -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache --no-warn-unused-cli "$@"
}

build() {
  cmake --build build -j "$(nproc)" "$@"
}

configure_with_tests() {
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  install_python_packages -r tests/requirements.txt
  configure -DGAUSSID_TESTS=ON -DPython3_EXECUTABLE="$PWD/build/venv/bin/python" "$@"
}
