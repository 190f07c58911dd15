# Flags with which scripts/lint parses the sources that nvcc or a test compiles, and that have no usable compile command.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
set(flags ${CUPTI_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS}/cccl ${MPI_CXX_INCLUDE_DIRS})
list(TRANSFORM flags PREPEND -isystem)
list(APPEND flags -DOMPI_SKIP_MPICXX --cuda-path=${CUDAToolkit_BIN_DIR}/.. -Qunused-arguments)
list(JOIN flags "\n" flags)
file(WRITE ${PROJECT_BINARY_DIR}/tidy_flags.txt "${flags}\n")
