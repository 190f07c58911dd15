# Finds what `pip install` needs on a machine without root or a CUDA toolkit.

# whywait_find_wheel_headers(VARIABLE): the include directories of the NVIDIA wheels that pyproject.toml asks for.
# scikit-build-core lists the user's site-packages in CMAKE_PREFIX_PATH and then the isolated build's, which wins.
function(whywait_find_wheel_headers variable)
  foreach(packages IN LISTS CMAKE_PREFIX_PATH)
    set(nvidia ${packages}/nvidia)
    if(EXISTS ${nvidia}/cuda_cupti/include/cupti_activity.h AND EXISTS ${nvidia}/cuda_nvcc/include/crt/host_defines.h
        AND EXISTS ${nvidia}/cuda_runtime/include/cuda.h AND EXISTS ${nvidia}/nvtx/include/nvtx3/nvToolsExt.h)
      set(${variable} ${nvidia}/cuda_cupti/include ${nvidia}/cuda_nvcc/include ${nvidia}/cuda_runtime/include
        ${nvidia}/nvtx/include PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# whywait_provide_libraries(missing): if any of Debian's packages is missing, takes all the libraries from conda-forge.
# Only their headers and archives are used, so the wheel needs nothing of them afterwards.
function(whywait_provide_libraries missing)
  # With a shared SQLite, the recorder would impose that on the traced program.
  find_library(sqlite3_ARCHIVE libsqlite3.a NO_CACHE)
  if(NOT sqlite3_ARCHIVE AND NOT missing MATCHES libsqlite3-dev)
    string(APPEND missing " libsqlite3-dev")
  endif()
  if(NOT missing)
    return()
  endif()

  set(remedy "Libraries are missing. On Debian and Ubuntu:\n  sudo apt-get install${missing}\n")
  find_program(conda NAMES micromamba mamba conda $ENV{MAMBA_EXE} $ENV{CONDA_EXE} NO_CACHE)
  if(NOT conda)
    message(FATAL_ERROR "${remedy}"
      "Without root, put micromamba, mamba or conda on PATH: the build then takes them from conda-forge.")
  endif()
  set(prefix ${PROJECT_BINARY_DIR}/libraries)
  message(STATUS "Missing:${missing}. Fetching the libraries from conda-forge into ${prefix}")
  file(REMOVE_RECURSE ${prefix})
  # That build is conda-forge's last static SQLite.
  execute_process(RESULT_VARIABLE failed
    COMMAND ${conda} create --yes --quiet --prefix ${prefix} --override-channels --channel conda-forge --no-deps
      bzip2 cli11 elfutils fmt liblzma-static rapidjson spdlog>=1.15 sqlite=3.32.3=hcee41ef_0 zlib zstd-static)
  if(failed)
    message(FATAL_ERROR "${remedy}${conda} could not fetch them from conda-forge.")
  endif()
  set(CMAKE_PREFIX_PATH ${prefix} ${CMAKE_PREFIX_PATH} PARENT_SCOPE)
endfunction()
