# Everything that the build and the tests need, for a machine on which you are not root. See docs/building.md.
name: whywait
channels:
  - conda-forge
dependencies:
  # The oldest glibc that the binaries will run on.
  - sysroot_linux-64=2.28
  - gxx_linux-64=14
  - cmake>=3.22
  - ninja
  - make
  - cli11
  - fmt
  - spdlog>=1.15
  - rapidjson
  - libsqlite
  - zlib
  # libdw and the decompressors that its archive needs.
  - elfutils
  - bzip2
  - liblzma-static
  - zstd-static
  # A recorder built with these also traces CUDA 13 programs.
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - gtest
  - gmock
  - rapidcheck
  - python
