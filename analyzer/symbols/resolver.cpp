#include "analyzer/symbols/resolver.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <filesystem>

#include "analyzer/model/text.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/owners.hpp"
#include "analyzer/symbols/tail_calls.hpp"

namespace whywait::symbols {
namespace {

std::mutex binaries_mutex;

/// The file at `path` if it has this build id. A stripped copy has the same one, hence the path in the key.
Binary* open_matching(const std::string& path, const std::string& build_id) {
  // Never destroyed: unmapping gigabytes of libraries would only delay the exit.
  static auto* const binaries = new std::map<std::pair<std::string, std::string>, std::unique_ptr<Binary>>;
  std::unique_ptr<Binary>& binary = (*binaries)[{path, build_id}];
  if (binary == nullptr) binary = Binary::open(path);
  if (binary != nullptr && binary->build_id() != build_id) binary.reset();
  return binary.get();
}

}  // namespace

Resolver::Resolver(const model::Process& process)
    : lock_(binaries_mutex), process_(process), modules_(process.modules.size()) {}

/// Stands in for a build id. Unlike its modification time, a file's change time cannot be copied or set back.
bool Resolver::unchanged_since_recording(const std::string& path) const {
  utsname machine{};
  struct stat file {};
  return process_.origin_ns && uname(&machine) == 0 && process_.identity.host == machine.nodename &&
         stat(path.c_str(), &file) == 0 &&
         file.st_ctim.tv_sec * 1'000'000'000 + file.st_ctim.tv_nsec < *process_.origin_ns;
}

const Resolver::Sought& Resolver::seek(model::Index module) {
  Sought& sought = modules_[module];
  if (sought.tried) return sought;
  const auto& [path, build_id] = process_.modules[module];
  const Owner owner = owner_of_module(path);
  sought = {.tried = true, .has_user_code = owner == Owner::User};
  if (owner == Owner::Driver) return sought;

  if (!build_id.empty()) {
    const std::filesystem::path name = file_name(path);
    const auto beside_trace = std::filesystem::path(process_.identity.path).parent_path() / name;
    for (const std::string& candidate : {path, beside_trace.string(), name.string()}) {
      if (sought.binary == nullptr) sought.binary = open_matching(candidate, build_id);
    }
  } else if (unchanged_since_recording(path)) {
    sought.binary = without_build_id_.emplace_back(Binary::open(path)).get();
  }
  if (sought.binary != nullptr) return sought;

  if (Binary::open(path) == nullptr) {
    sought.problem = format(
        "{} cannot be read on this machine, so calls made from it have no source lines. Run `whywait resolve` on the "
        "trace where the program is{}.",
        path, build_id.empty() ? "" : ", or put a copy of it beside the trace");
  } else if (build_id.empty()) {
    sought.problem = format(
        "{} has no build id and may have been rebuilt since the recording, so calls made from it have no source lines. "
        "Link it with -Wl,--build-id (nvcc: -Xlinker --build-id) and record again.",
        path);
  } else {
    sought.problem = format(
        "{} has been rebuilt since the recording, so calls made from it have no source lines. Record again, or put the "
        "recorded build beside the trace.",
        path);
  }
  return sought;
}

const std::vector<Location>& Resolver::locate(Address address) {
  const auto [entry, is_new] = locations_.try_emplace(address);
  const Sought& module = seek(address.module);
  // The return address may already belong to the next line.
  if (is_new && module.binary != nullptr)
    entry->second = module.binary->locate(address.offset - 1, module.has_user_code);
  return entry->second;
}

const std::vector<Address>& Resolver::tail_calls(Address inner, Address outer) {
  const auto [entry, is_new] = tail_calls_.try_emplace({inner, outer});
  const Sought& callee = seek(inner.module);
  const Sought& caller = seek(outer.module);
  if (is_new && callee.binary != nullptr && caller.binary != nullptr &&
      (callee.has_user_code || caller.has_user_code)) {
    for (const CodeAddress& jump : tail_calls_between({callee.binary, inner.offset}, {caller.binary, outer.offset})) {
      entry->second.push_back({jump.binary == caller.binary ? outer.module : inner.module, jump.address});
    }
  }
  return entry->second;
}

}  // namespace whywait::symbols
