#include <algorithm>
#include <array>
#include <set>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/symbols/backward.hpp"
#include "analyzer/symbols/python_owners.hpp"
#include "analyzer/symbols/resolver.hpp"
#include "analyzer/symbols/site_finder.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::symbols {
namespace {

bool is_bare(const model::Frame& frame, const model::Process& process) {
  return frame.kind == model::FrameKind::Native && frame.module < process.modules.size() && frame.function == 0 &&
         frame.file == 0;
}

void append_frames(Address address, Resolver& resolver, model::Strings& strings, model::Stack& stack) {
  const std::vector<Location>& locations = resolver.locate(address);
  if (locations.empty()) stack.push_back({.module = address.module, .offset = address.offset});
  for (const auto& [function, file, line] : locations) {
    stack.push_back({.module = address.module,
                     .offset = address.offset,
                     .function = strings.intern(import::as_valid_utf8(function)),
                     .file = strings.intern(import::as_valid_utf8(file)),
                     .line = line});
  }
}

/// Returns each module's reason for staying unresolved, if it has one.
std::vector<std::string> resolve_stacks(model::Process& process) {
  if (process.modules.empty()) return {};
  Resolver resolver(process);
  for (model::Stack& stack : process.stacks) {
    model::Stack resolved;
    std::optional<Address> inner;
    for (const model::Frame& frame : stack) {
      if (!is_bare(frame, process)) {
        resolved.push_back(frame);
        inner.reset();
        continue;
      }
      const Address address{frame.module, frame.offset};
      if (inner) {
        for (const Address jump : resolver.tail_calls(*inner, address))
          append_frames(jump, resolver, process.strings, resolved);
      }
      append_frames(address, resolver, process.strings, resolved);
      inner = address;
    }
    stack = std::move(resolved);
  }
  std::vector<std::string> problems(process.modules.size());
  for (model::Index module = 0; module < problems.size(); ++module) problems[module] = resolver.problem(module);
  return problems;
}

void explain_missing_lines(model::Process& process, const std::vector<std::string>& problems) {
  std::set<model::Index> explained;
  // A library that only allocates host memory, and makes no call, needs no lines.
  std::vector<bool> calls(process.sites.size());
  for (const model::Index stack : process.calls.stack) {
    if (stack < calls.size()) calls[stack] = true;
  }
  for (model::Index stack = 0; stack < calls.size(); ++stack) {
    const model::Frame& frame = process.sites[stack].user;
    if (!calls[stack] && process.calls.size() > 0) continue;
    if (frame.module >= problems.size() || frame.file != 0 || !explained.insert(frame.module).second) continue;
    const bool was_sought_in_vain = frame.function == 0 && !problems[frame.module].empty();
    process.warnings.push_back(
        was_sought_in_vain
            ? problems[frame.module]
            : format("{} has no debug information, so calls made from it have no source lines. Add -g when compiling "
                     "it (nvcc's -lineinfo covers only device code), and do not strip it.",
                     process.modules[frame.module].path));
  }
}

/// For each stack, whether the host's spans are all that use it. One that nothing uses any more keeps its mark.
void mark_only_in_spans(const model::Process& process, std::vector<bool>& only) {
  only.resize(process.stacks.size());
  if (process.host.spans.empty()) return;
  const auto mark = [&](model::Index stack, bool value) {
    if (stack < only.size()) only[stack] = value;
  };
  for (const model::HostSpan& span : process.host.spans) mark(span.stack, true);
  for (const model::Index stack : process.calls.stack) mark(stack, false);
  for (const model::Buffer& buffer : process.buffers.rows) mark(buffer.stack, false);
}

/// A stack that never reaches CUDA does not show through what it would, so it gets the most common dialect.
void share_dialect(std::vector<model::Site>& sites, const std::vector<bool>& only_in_spans) {
  std::array<std::size_t, model::kDialects> counts{};
  for (model::Index stack = 0; stack < sites.size(); ++stack) {
    if (!only_in_spans[stack]) ++counts[static_cast<std::size_t>(sites[stack].dialect)];
  }
  const auto common = static_cast<model::Dialect>(std::max_element(counts.begin(), counts.end()) - counts.begin());
  for (model::Index stack = 0; stack < sites.size(); ++stack) {
    if (only_in_spans[stack]) sites[stack].dialect = common;
  }
}

/// Where a package's own command was run, all of the Python code is installed.
void suggest_source(model::Process& process, const std::vector<bool>& only_in_spans) {
  for (model::Index row = 0; row < process.stacks.size(); ++row) {
    if (only_in_spans[row]) continue;
    const model::Stack& stack = process.stacks[row];
    for (auto frame = stack.rbegin(); frame != stack.rend() && frame->kind == model::FrameKind::Python; ++frame) {
      const std::string_view file = process.strings[frame->file];
      std::string_view installed = within_site_packages(file);
      // Kineto's paths start at the package.
      if (installed.empty() && !starts_with_any(file, "/ <") && owner_of_python(file) == Owner::Library)
        installed = file;
      if (installed.empty()) continue;
      process.warnings.push_back(
          format("Every Python frame is in an installed package, so no call has a line of your own. Name the package "
                 "to treat as yours, as in --source {}.",
                 top_package(installed)));
      return;
    }
  }
}

}  // namespace

void find_sites(model::Process& process, const std::vector<std::string>& sources) {
  const std::vector<std::string> problems = resolve_stacks(process);
  SiteFinder finder(process, sources);
  process.sites.clear();
  for (model::Stack& stack : process.stacks) process.sites.push_back(finder.site_of(stack));
  std::vector<bool> only_in_spans;
  mark_only_in_spans(process, only_in_spans);
  attribute_backward_passes(process, finder);
  mark_only_in_spans(process, only_in_spans);
  share_dialect(process.sites, only_in_spans);

  explain_missing_lines(process, problems);
  bool has_line = false;
  for (model::Index stack = 0; stack < process.sites.size(); ++stack)
    has_line = has_line || (!only_in_spans[stack] && process.sites[stack].user.file != 0);
  if (!has_line) {
    suggest_source(process, only_in_spans);
  } else if (process.identity.source == model::Source::Kineto) {
    process.warnings.emplace_back(
        "In a Kineto trace, a site's line is where its function begins, not where it makes the call.");
  }
  for (const std::string& source : finder.unused_sources()) {
    process.warnings.push_back(format("--source {} matches no file in this trace's call stacks.", source));
  }
}

}  // namespace whywait::symbols
