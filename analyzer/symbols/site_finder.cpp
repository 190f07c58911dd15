#include "analyzer/symbols/site_finder.hpp"

#include <algorithm>
#include <filesystem>

#include "analyzer/symbols/callers.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/python_owners.hpp"

namespace whywait::symbols {
namespace {

using model::Frame;
using model::FrameKind;

std::string source_as_path(std::string source) {
  if (source.find('/') == std::string::npos && source != "." && source != "..") {
    std::replace(source.begin(), source.end(), '.', '/');
    std::replace(source.begin(), source.end(), '-', '_');
    return source;
  }
  std::error_code error;
  source = std::filesystem::absolute(source, error).lexically_normal();
  if (source.ends_with('/')) source.pop_back();
  return source;
}

bool same_physical_frame(const Frame& inner, const Frame& outer) {
  return inner.kind == FrameKind::Native && inner.module == outer.module && inner.offset == outer.offset;
}

}  // namespace

SiteFinder::SiteFinder(model::Process& process, const std::vector<std::string>& sources)
    : process_(process), script_has_no_file_(runs_script_from_command_line(process)) {
  for (const std::string& source : sources) sources_.push_back({source, source_as_path(source)});
  constexpr std::string_view kInTorch = "lib/libtorch_python.so";
  for (const model::Module& module : process.modules) {
    if (module.path.ends_with("/torch/" + std::string(kInTorch))) {
      torch_directory_ = module.path.substr(0, module.path.size() - kInTorch.size());
    }
  }
}

std::vector<std::string> SiteFinder::unused_sources() const {
  std::vector<std::string> unused;
  for (const Source& source : sources_) {
    if (!source.used) unused.push_back(source.given);
  }
  return unused;
}

bool SiteFinder::is_source(std::string_view path) {
  const std::string_view installed = within_site_packages(path);
  bool found = false;
  for (Source& source : sources_) {
    const auto is_under = [&](std::string_view text) {
      const std::size_t end = source.path.size();
      return text.starts_with(source.path) && (text.size() == end || text[end] == '/' || text[end] == '.');
    };
    // A project's directory often holds its virtual environment, which is still not the user's code.
    const bool inside =
        installed.empty() || !within_site_packages(source.path + "/").empty() ? is_under(path) : is_under(installed);
    source.used = source.used || inside || path.find("/" + source.path + "/") != std::string_view::npos;
    found = found || inside;
  }
  return found;
}

Owner SiteFinder::classify(const Frame& frame) {
  const std::string& function = process_.strings[frame.function];
  const std::string& file = process_.strings[frame.file];
  if (frame.kind == FrameKind::Operator) return owner_of_operator(function);
  if (frame.kind == FrameKind::Python) {
    if (file == kNoFile) return script_has_no_file_ && !is_generated_function(function) ? Owner::User : Owner::System;
    if (!file.empty() && !is_compilers_output(file) && is_source(file)) return Owner::User;
    if (!torch_directory_.empty() && file.starts_with(torch_directory_)) return Owner::PyTorch;
    const bool of_tensor = file.empty() && function.find(" of Tensor object") != std::string::npos;
    return of_tensor ? Owner::PyTorch : owner_of_python(file);
  }
  const std::string_view path =
      frame.module < process_.modules.size() ? process_.modules[frame.module].path : std::string_view{};
  const Owner module = owner_of_module(path);
  // What ProcessGroupNCCL does around a collective is no more the user's than the collective's own calls.
  if (module == Owner::PyTorch && bare_name(function).starts_with("c10d::ProcessGroupNCCL"))
    return Owner::Communication;
  if (module == Owner::Driver || module == Owner::Runtime || module == Owner::System || module == Owner::Communication)
    return module;
  const Owner code = owner_of_native(function, file);
  if (code == Owner::Runtime || code == Owner::Communication) return code;
  if (!file.empty() && is_source(file)) return Owner::User;
  if (module != Owner::User && module != Owner::Library) return module;
  // Someone else's build has no lines to show, and the user could not add them.
  const bool is_theirs = module == Owner::Library || (file.empty() && is_installed_library(path));
  return is_source(path) || !is_theirs ? code : Owner::Library;
}

Owner SiteFinder::owner_of(const Frame& frame) {
  const auto [entry, is_new] = owners_.try_emplace({frame.kind, frame.module, frame.function, frame.file});
  if (is_new) entry->second = classify(frame);
  return entry->second;
}

std::vector<Owner> SiteFinder::owners_of(const model::Stack& stack) {
  std::vector<Owner> owners;
  const Frame* stub = nullptr;
  for (std::size_t at = 0; at < stack.size(); ++at) {
    const std::string& function = process_.strings[stack[at].function];
    owners.push_back(owner_of(stack[at]));
    if (owners.back() == Owner::Runtime && is_launch_stub(function)) {
      if (stub == nullptr) stub = &stack[at];
    } else if (stub != nullptr) {
      // Only the kernel's host function calls nvcc's stub, so whatever the stub is inlined into must be it.
      const std::string& stub_name = process_.strings[stub->function];
      const bool holds_stub =
          same_physical_frame(stack[at - 1], stack[at]) && stub_name.find("__device_stub__Z") != std::string::npos;
      if (holds_stub || is_kernel_of_stub(function, stub_name)) owners.back() = Owner::Runtime;
      stub = nullptr;
    }
    // The insides of a statically linked library have names of any kind, but its entry point gives them away.
    const Owner entered = owners.back() == Owner::User || stack[at].kind != FrameKind::Native
                              ? Owner::User
                              : owner_of_entry_point(function, stack[at].file != 0);
    for (std::size_t inner = 0; entered != Owner::User && inner < at; ++inner) {
      if (owners[inner] == Owner::User && stack[inner].module == stack[at].module) owners[inner] = entered;
    }
  }
  return owners;
}

/// Code without a file or after a graph break may be generated, and extension modules without lines are seldom the
/// script's author's.
bool SiteFinder::is_telling(const model::Stack& stack, std::size_t at) const {
  const Frame& frame = stack[at];
  if (frame.kind == FrameKind::Python)
    return process_.strings[frame.file] != kNoFile && resumed_function(process_.strings[frame.function]).empty();
  return frame.file != 0 || (frame.function != 0 && stack.back().kind != FrameKind::Python);
}

/// The innermost of the user's frames that says enough; stack.size() if the user has none.
std::size_t SiteFinder::user_frame(const model::Stack& stack, const std::vector<Owner>& owners) const {
  std::size_t vague = stack.size();
  for (std::size_t at = 0; at < stack.size(); ++at) {
    if (owners[at] != Owner::User) continue;
    if (is_telling(stack, at)) return at;
    if (vague == stack.size() || stack[vague].kind != stack[at].kind) vague = at;
  }
  return vague;
}

Frame SiteFinder::for_display(Frame frame) {
  if (frame.kind != FrameKind::Native) {
    const std::string_view resumed = resumed_function(process_.strings[frame.function]);
    if (!resumed.empty()) frame.function = process_.strings.intern(resumed);
    return frame;
  }
  const std::string name = without_version_namespace(bare_name(process_.strings[frame.function]));
  // A lambda goes by the function that holds it: its number changes whenever another is added above it.
  // Clang calls it $_0.
  const std::size_t lambda = std::min({name.find("::{lambda"), name.find("::$_"), name.size()});
  frame.function = process_.strings.intern(name.substr(0, lambda));
  return frame;
}

model::Site SiteFinder::site_of(model::Stack& stack) {
  model::Site site;
  if (stack.empty()) return site;
  std::vector<Owner> owners = owners_of(stack);
  const std::size_t user = user_frame(stack, owners);
  for (std::size_t at = user; at < stack.size(); ++at)
    stack[at].is_users = at == user || (owners[at] == Owner::User && is_telling(stack, at));
  if (user < stack.size()) {
    site.user = for_display(stack[user]);
    site.user_depth = static_cast<model::Index>(user);
  }
  for (std::size_t at = user + 1; at < stack.size() && site.outer.line == 0; ++at) {
    if (owners[at] == Owner::User && stack[at].line != 0 && is_telling(stack, at) &&
        !on_same_line(stack[at], site.user))
      site.outer = for_display(stack[at]);
  }
  owners.resize(user);

  const Frame* library = nullptr;
  for (std::size_t at = 0; at < owners.size(); ++at) {
    const bool better = library == nullptr || (library->function == 0 && stack[at].function != 0);
    if (owners[at] >= Owner::Library && better) library = &stack[at];
  }
  if (library != nullptr) site.library = for_display(*library);
  const model::Caller caller = find_caller(process_, stack, owners);
  site.dialect = caller.dialect;
  site.made_by = caller.library;
  return site;
}

}  // namespace whywait::symbols
