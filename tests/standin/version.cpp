// All that libcupti.so.13 holds itself. The rest is in the library that it depends on.

#include "tests/standin/standin.hpp"

STANDIN_API std::uint32_t standin_cupti_version();

STANDIN_API int cuptiGetVersion(std::uint32_t* version) {
  *version = standin_cupti_version();
  return 0;
}
