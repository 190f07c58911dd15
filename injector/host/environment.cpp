#include "injector/host/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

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

std::string absolute(const std::string& path) {
  char directory[PATH_MAX];
  return path.starts_with('/') || getcwd(directory, sizeof directory) == nullptr ? path : directory + ("/" + path);
}

}  // namespace

std::string variable(const char* name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (defines(*entry, name)) return *entry + std::strlen(name) + 1;
  }
  return {};
}

void prepare_environment() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&prepare_environment), &self) == 0) return;
  const std::string library = absolute(self.dli_fname);
  if (!variable(trace::kOwnPreloadVariable).empty()) {
    for (const char* name : {"LD_PRELOAD", trace::kOwnPreloadVariable}) set_variable(name, "");
  }
  if (variable(trace::kInvocationVariable).empty()) set_variable(trace::kInvocationVariable, new_invocation());

  const std::string injection = variable(trace::kCudaInjectionVariable);
  if (trace::is_another_tool(injection) && absolute(injection) != library)
    set_variable(trace::kDisplacedInjectionVariable, injection);
  set_variable(trace::kCudaInjectionVariable, library);
  if (!trace::is_another_tool(variable(trace::kNvtxInjectionVariable)))
    set_variable(trace::kNvtxInjectionVariable, library);

  // Processes that change directory must still write to the same place.
  const std::string output = variable("WHYWAIT_OUTPUT");
  set_variable("WHYWAIT_OUTPUT", absolute(output.empty() ? trace::Options().output : output));
}

std::string displaced_injection() { return variable(trace::kDisplacedInjectionVariable); }

Settings::Settings() {
  try {
    options = trace::read_options(variable);
  } catch (const std::invalid_argument& problem) {
    error = problem.what();
  }
}

const Settings& settings() { return immortal<Settings>(); }

}  // namespace whywait::injector
