#include "injector/cupti/library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <vector>

#include "injector/host/environment.hpp"
#include "injector/host/guest.hpp"
#include "injector/imports/loader.hpp"

namespace whywait::injector {
namespace {

using Paths = std::vector<std::string>;

Paths loaded_modules() {
  Paths paths;
  imports::for_each_loaded([&](const dl_phdr_info& module) {
    paths.emplace_back(module.dlpi_name);
    return true;
  });
  return paths;
}

std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// Where pip has put this library, as whywait/lib/libwhywait.so. Empty for any other installation.
std::string own_packages() {
  char path[PATH_MAX];
  const std::string package = realpath(own_path().c_str(), path) == nullptr ? "" : directory_of(path) + "../";
  return !package.empty() && access((package + "__init__.py").c_str(), F_OK) == 0 ? package + "../" : "";
}

/// Where the application would find CUPTI if it loaded it later. Its soname stands for every release of a major
/// version, so an older copy loaded now would be imposed on it.
Paths application_directories(const Paths& modules, int major) {
  Paths directories;
  const auto add = [&](const std::string& directory) {
    if (std::find(directories.begin(), directories.end(), directory) == directories.end())
      directories.push_back(directory);
  };
  const auto add_wheels = [&](const std::string& packages) {
    add(packages + "nvidia/cu" + std::to_string(major) + "/lib/");
    add(packages + "nvidia/cuda_cupti/lib/");
  };
  for (const std::string& module : modules) {
    for (const std::string packages : {"/site-packages/", "/dist-packages/"}) {
      if (const auto at = module.find(packages); at != std::string::npos)
        add_wheels(module.substr(0, at + packages.size()));
    }
  }
  for (const std::string& module : modules) {
    if (module.find("/libcudart.so") == std::string::npos) continue;
    add(directory_of(module));
    add(directory_of(module) + "../extras/CUPTI/lib64/");
  }
  if (const std::string packages = own_packages(); !packages.empty()) add_wheels(packages);
  return directories;
}

Paths system_directories() {
  Paths directories = {""};  // The loader's own search.
  for (const std::string& root :
       {variable("CUDA_HOME"), variable("CUDA_PATH"), variable("CONDA_PREFIX"), std::string("/usr/local/cuda")}) {
    if (root.empty()) continue;
    for (const char* below : {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"}) directories.push_back(root + below);
  }
  return directories;
}

Paths cupti_candidates(int driver_version) {
  const Paths modules = loaded_modules();
  Paths candidates;
  std::copy_if(modules.begin(), modules.end(), std::back_inserter(candidates),
               [](const std::string& path) { return path.substr(directory_of(path).size()).starts_with("libcupti"); });
  // CUPTI works on drivers of its own major version and later.
  const int newest = driver_version >= 13000 ? 13 : 12;
  for (const bool own : {true, false}) {
    for (int major = newest; major >= 12; --major) {
      for (const std::string& directory : own ? application_directories(modules, major) : system_directories()) {
        candidates.push_back(directory + "libcupti.so." + std::to_string(major));
      }
    }
  }
  return candidates;
}

void* open_cupti(const std::string& chosen, int driver_version) {
  for (const std::string& path : chosen.empty() ? cupti_candidates(driver_version) : Paths{chosen}) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) return library;
  }
  const std::string reason = dlerror();
  throw CannotTrace("no_cupti", (chosen.empty() ? "No libcupti.so.12 or .13 that suits this driver was found"
                                                : "CUPTI could not be loaded (" + reason + ")") +
                                    ". Install the CUDA toolkit's CUPTI or `pip install nvidia-cuda-cupti-cu12`, or "
                                    "set WHYWAIT_CUPTI to its path.");
}

}  // namespace

std::string Cupti::describe(CUptiResult result) const {
  const char* text = nullptr;
  return result_string(result, &text) == CUPTI_SUCCESS ? text : "CUPTI error " + std::to_string(result);
}

void load_cupti(const std::string& chosen, int driver_version) {
  void* library = open_cupti(chosen, driver_version);
  Cupti& loaded = immortal<Cupti>();
  const auto need = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function != nullptr) return;
    throw CannotTrace("old_cupti", (loaded.path.empty() ? chosen : loaded.path) + " has no " + name +
                                       ". Set WHYWAIT_CUPTI to the libcupti.so of CUDA 12 or 13.");
  };

  CUptiResult (*get_version)(std::uint32_t*) = nullptr;
  need(get_version, "cuptiGetVersion");
  get_version(&loaded.version);
  if (Dl_info where{}; dladdr(reinterpret_cast<void*>(get_version), &where) != 0) loaded.path = where.dli_fname;
  if (loaded.version < kCupti12_0) {
    throw CannotTrace("old_cupti",
                      loaded.path + " is older than CUDA 12. Set WHYWAIT_CUPTI to the libcupti.so of CUDA 12 or 13.");
  }
  need(loaded.result_string, "cuptiGetResultString");
  need(loaded.subscribe, "cuptiSubscribe");
  need(loaded.unsubscribe, "cuptiUnsubscribe");
  need(loaded.enable_callback, "cuptiEnableCallback");
  need(loaded.callback_name, "cuptiGetCallbackName");
  need(loaded.set_thread_id_type, "cuptiSetThreadIdType");
  need(loaded.register_buffers, "cuptiActivityRegisterCallbacks");
  need(loaded.set_attribute, "cuptiActivitySetAttribute");
  need(loaded.enable, "cuptiActivityEnable");
  need(loaded.enable_and_dump, "cuptiActivityEnableAndDump");
  need(loaded.disable, "cuptiActivityDisable");
  need(loaded.flush, "cuptiActivityFlushAll");
  need(loaded.next_record, "cuptiActivityGetNextRecord");
  need(loaded.dropped_records, "cuptiActivityGetNumDroppedRecords");
  need(loaded.configure_migrations, "cuptiActivityConfigureUnifiedMemoryCounter");
  need(loaded.timestamp, "cuptiGetTimestamp");
  need(loaded.context_id, "cuptiGetContextId");
  need(loaded.graph_node_id, "cuptiGetGraphNodeId");
  need(loaded.stream_id, "cuptiGetStreamIdEx");
}

const Cupti& cupti() { return immortal<Cupti>(); }

}  // namespace whywait::injector
