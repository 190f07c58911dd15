#pragma once

extern "C" int expected_line;
extern "C" const char* expected_function;

/// Says where the CUDA calls of the statement that follows on this line must be reported.
#define HERE(function) expected_line = __LINE__, expected_function = function;
