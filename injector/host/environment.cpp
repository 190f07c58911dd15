#include "injector/host/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "injector/host/guest.hpp"
#include "injector/host/identity.hpp"

// getenv and setenv are avoided: bash exports its own, which misbehave before its main(), and glibc's setenv frees
// the array that other threads may be reading.
namespace whywait::injector {
namespace {

bool defines(std::string_view entry, std::string_view name) {
  return entry.size() > name.size() && entry.starts_with(name) && entry[name.size()] == '=';
}

/// Every array and entry that was ever published, since any of them may still be in use.
struct Published {
  std::vector<std::vector<char*>> arrays;
};

/// An empty value unsets it.
void set_variable(const char* name, const std::string& value) {
  if (variable(name) == value) return;
  std::vector<char*> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!defines(*entry, name)) entries.push_back(*entry);
  }
  if (!value.empty()) entries.push_back(strdup((name + ("=" + value)).c_str()));
  entries.push_back(nullptr);
  environ = immortal<Published>().arrays.emplace_back(std::move(entries)).data();
}

std::atomic<bool> in_blocks{false};

}  // namespace

std::string variable(const char* name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (defines(*entry, name)) return *entry + std::strlen(name) + 1;
  }
  return {};
}

std::string absolute_path(const std::string& path) {
  char directory[PATH_MAX];
  return path.starts_with('/') || getcwd(directory, sizeof directory) == nullptr ? path : directory + ("/" + path);
}

std::string own_path() {
  Dl_info self{};
  return dladdr(reinterpret_cast<void*>(&own_path), &self) == 0 ? "" : self.dli_fname;
}

bool is_loaded_by_python() {
  for (const char* name : {trace::kCudaInjectionVariable, trace::kNvtxInjectionVariable}) {
    if (const std::string path = variable(name); trace::names_whywait(path) || path == own_path()) return false;
  }
  void* const is_running = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  if (is_running == nullptr) dlerror();  // The host must not find an error of ours.
  return is_running != nullptr && reinterpret_cast<int (*)()>(is_running)() != 0;
}

void prepare_environment() {
  const std::string loaded_as = own_path();
  if (loaded_as.empty()) return;
  const std::string library = absolute_path(loaded_as);
  if (!variable(trace::kOwnPreloadVariable).empty()) {
    for (const char* name : {"LD_PRELOAD", trace::kOwnPreloadVariable}) set_variable(name, "");
  }
  if (variable(trace::kInvocationVariable).empty()) set_variable(trace::kInvocationVariable, new_invocation());

  const std::string injection = variable(trace::kCudaInjectionVariable);
  if (trace::is_another_tool(injection) && absolute_path(injection) != library)
    set_variable(trace::kDisplacedInjectionVariable, injection);
  set_variable(trace::kCudaInjectionVariable, library);
  if (!trace::is_another_tool(variable(trace::kNvtxInjectionVariable)))
    set_variable(trace::kNvtxInjectionVariable, library);

  // Processes that change directory must still write to the same place.
  const std::string output = variable("WHYWAIT_OUTPUT");
  set_variable("WHYWAIT_OUTPUT", absolute_path(output.empty() ? trace::Options().output : output));
}

std::string displaced_injection() { return variable(trace::kDisplacedInjectionVariable); }

Settings::Settings() {
  try {
    options = trace::read_options(variable);
  } catch (const std::invalid_argument& problem) {
    error = problem.what();
  }
  if (in_blocks) options.leave_windows_to_blocks();
}

void record_in_blocks() { in_blocks = true; }

const Settings& settings() { return immortal<Settings>(); }

}  // namespace whywait::injector
