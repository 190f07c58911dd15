// Stands in for the CUDA runtime. Each call of interest prints "API LINE FUNCTION", then "OFFSET PATH" for each frame,
// then an empty line.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

int expected_line;
const char* expected_function;

static int print_stack(const char* api) {
  void* addresses[64];
  const int count = backtrace(addresses, 64);
  printf("%s %d %s\n", api, expected_line, expected_function);
  for (int at = 1; at < count; ++at) {
    Dl_info info;
    struct link_map* module;
    dladdr1(addresses[at], &info, (void**)&module, RTLD_DL_LINKMAP);
    printf("%lu %s\n", (unsigned long)addresses[at] - module->l_addr, info.dli_fname);
  }
  puts("");
  return 0;
}

int cudaMalloc(void** memory) {
  *memory = &expected_line;
  return print_stack("cudaMalloc");
}
int cudaFree(void) { return print_stack("cudaFree"); }
int cudaDeviceSynchronize(void) { return print_stack("cudaDeviceSynchronize"); }
int cudaLaunchKernel(void) { return print_stack("cudaLaunchKernel"); }
int __cudaLaunchKernel(void) { return print_stack("cudaLaunchKernel"); }

#define NOTHING(name) \
  long name(void) { return 0; }
NOTHING(cudaGetLastError)
NOTHING(__cudaGetKernel)
NOTHING(__cudaPopCallConfiguration)
NOTHING(__cudaPushCallConfiguration)
NOTHING(__cudaRegisterFatBinary)
NOTHING(__cudaRegisterFatBinaryEnd)
NOTHING(__cudaRegisterFunction)
NOTHING(__cudaRegisterVar)
NOTHING(__cudaUnregisterFatBinary)
NOTHING(__cudaInitModule)
NOTHING(cudaGetErrorName)
NOTHING(cudaGetErrorString)
NOTHING(cudaMallocHost)
NOTHING(cudaFreeHost)
NOTHING(cudaMallocManaged)
NOTHING(cudaGetDevice)
NOTHING(cudaGetDeviceCount)
NOTHING(cudaPeekAtLastError)
NOTHING(cudaFuncGetAttributes)
