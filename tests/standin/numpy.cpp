// A stand-in for NumPy's core module, which takes its arrays from the interpreter.
#include <cstddef>

#include "tests/standin/standin.hpp"

extern "C" void* PyMem_RawMalloc(std::size_t bytes);

STANDIN_API void* make_array(int bytes) { return PyMem_RawMalloc(bytes); }
