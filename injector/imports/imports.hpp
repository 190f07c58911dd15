#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "injector/imports/loader.hpp"

/// Redirects the host's calls of a function without exporting a symbol of that name.
namespace whywait::imports {

struct Redirect {
  const char* symbol = nullptr;
  void* replacement = nullptr;
  /// Asked with what the slot holds now. Without it, every module's slot is changed.
  std::function<bool(const dl_phdr_info& module, std::uintptr_t present)> wanted;
};

/// Changes the import slots of every module but this library, whose own calls still reach the real functions. It does
/// not catch a module's calls of its own functions, nor calls through a pointer from dlsym.
class Redirector {
 public:
  explicit Redirector(std::vector<Redirect> redirects) : redirects_(std::move(redirects)) {}

  /// Redirects the modules loaded since the last call; nearly free if there are none. It waits for a dlopen in
  /// progress, so do not call it on the way out of the process, nor in a forked child.
  void apply() noexcept;

 private:
  void apply_to(const dl_phdr_info& module) const;

  std::vector<Redirect> redirects_;
  std::atomic<bool> applying_{false};
  LoaderCounts seen_;
  std::set<const void*> done_;
};

}  // namespace whywait::imports
