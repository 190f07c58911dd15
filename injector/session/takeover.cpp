#include "injector/session/takeover.hpp"

#include <dlfcn.h>

#include "injector/host/guest.hpp"
#include "injector/session/session.hpp"

namespace whywait::injector {
namespace {

constexpr const char* kFirstCalls[] = {"cuptiSubscribe", "cuptiSubscribe_v2", "cuptiActivityRegisterCallbacks",
                                       "cuptiActivityRegisterTimestampCallback"};

/// Each of them takes at most four pointers.
using CuptiFunction = CUptiResult (*)(void*, void*, void*, void*);

void* function_of_module(const char* path, const char* name) {
  void* module = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (module == nullptr) return nullptr;
  void* function = dlsym(module, name);
  dlclose(module);
  return function;
}

/// The caller may be linked to another copy of CUPTI than the recorder's.
CuptiFunction function_for_caller(const char* name, void* caller) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (Dl_info where{}; function == nullptr && dladdr(caller, &where) != 0)
    function = function_of_module(where.dli_fname, name);
  if (function == nullptr) function = function_of_module(cupti().path.c_str(), name);
  return reinterpret_cast<CuptiFunction>(function);
}

template <int Which>
CUptiResult step_aside(void* first, void* second, void* third, void* fourth) {
  if (is_recording_process()) shielded([] { immortal<Session>().yield_cupti(); });
  const CuptiFunction function = function_for_caller(kFirstCalls[Which], __builtin_return_address(0));
  return function == nullptr ? CUPTI_ERROR_NOT_SUPPORTED : function(first, second, third, fourth);
}

template <int... Which>
std::vector<imports::Redirect> takeover_redirects() {
  return {{kFirstCalls[Which], reinterpret_cast<void*>(step_aside<Which>)}...};
}

}  // namespace

std::vector<imports::Redirect> watch_takeover() { return takeover_redirects<0, 1, 2, 3>(); }

}  // namespace whywait::injector
