# rattler-build build --experimental --recipe conda --channel conda-forge --output-dir build-conda
context:
  # Reading a file is what needs --experimental.
  version: ${{ (load_from_file("../CMakeLists.txt") | split("project(whywait VERSION "))[1] | split(" ") | first }}

package:
  name: whywait
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  skip: target_platform != "linux-64"
  python:
    version_independent: true
  # It would be relative to where the files are in the package, not to where each Python gets them.
  dynamic_linking:
    binary_relocation: false
  script:
    # The command shares conda's libraries. The recorder must bring none into the program that it traces.
    - for name in dw elf z; do CMAKE_ARGS+=" -D${name}_ARCHIVE=$PREFIX/lib/lib$name.so"; done
    - for name in bz2 lzma zstd; do CMAKE_ARGS+=" -D${name}_ARCHIVE="; done
    - CMAKE_ARGS+=" -Dsqlite3_ARCHIVE=$BUILD_PREFIX/lib/libsqlite3.a"
    - export CMAKE_ARGS+=" -DWHYWAIT_CUDA_HEADERS=$(echo $PREFIX/targets/*/include)"
    - $PYTHON -m pip install . --no-deps --no-build-isolation --verbose
    - patchelf --remove-rpath $PREFIX/bin/whywait $SP_DIR/whywait/bin/whywait-probe $SP_DIR/whywait/lib/libwhywait.so
    - patchelf --set-rpath '$ORIGIN/../../../..' $SP_DIR/whywait/bin/whywait

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.22
    - ninja
    - patchelf
    # conda-forge's last static SQLite, which would overwrite Python's in the host environment.
    - sqlite ==3.32.3 hcee41ef_0
  host:
    - python 3.12.*
    - pip
    - scikit-build-core >=1.1
    - cli11
    - elfutils
    - fmt
    - rapidjson
    - spdlog >=1.15
    - zlib
    - cuda-version 12.9.*
    - cuda-crt-dev_linux-64
    - cuda-cudart-dev
    - cuda-cupti-dev
    - cuda-nvtx-dev
  run:
    - python >=3.9
  # Only the headers of these are used. CUPTI is the traced program's own.
  ignore_run_exports:
    from_package: [python, sqlite, fmt, spdlog, cuda-version, cuda-cudart-dev, cuda-cupti-dev, cuda-nvtx-dev]

tests:
  - python:
      imports: [whywait]
      python_version: ["3.9.*", "3.14.*"]
  - files:
      source: [tests/recordings/halo.slow.sqlite]
    script:
      - test "$(whywait --version)" = "whywait ${{ version }}"
      - whywait report tests/recordings/halo.slow.sqlite | grep -F '[sm_capacity]'
      - python -m whywait report tests/recordings/halo.slow.sqlite | grep -F '[sm_capacity]'
      - package=$(python -c 'import whywait; print(whywait.__path__[0])')
      - ldd "$package/bin/whywait" | grep -F "libdw.so.1 => $PREFIX"
      - needed=$(ldd "$package/lib/libwhywait.so")
      - test -z "$(grep -e "$PREFIX" -e sqlite -e 'not found' <<<"$needed")"

about:
  summary: Finds why CUDA streams do not overlap
  license: Apache-2.0
  license_file: [LICENSE, THIRD_PARTY.md]
