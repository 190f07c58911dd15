// Some other tool's injection library.

#include <cstdio>

#include "tests/standin/standin.hpp"

STANDIN_API int InitializeInjection() { return std::puts("the other tool started"); }
