#include "analyzer/analysis/program/caller.hpp"

#include <algorithm>

#include "analyzer/analysis/graph/order.hpp"
#include "analyzer/analysis/tunables.hpp"
#include "analyzer/model/communication.hpp"

namespace whywait::analysis {

using model::Dialect;
using model::Library;

Callers::Callers(const model::Process& process) : process_(process) {
  // Launches are recorded under the driver's names whoever makes them, so the program's other calls have to tell.
  const auto from_runtime = [&](const model::Api& api) { return process.strings[api.name].starts_with("cuda"); };
  native_ = std::any_of(process.apis.begin(), process.apis.end(), from_runtime) ? Dialect::Cuda : Dialect::Driver;
  std::array<std::size_t, model::kDialects> sites{};
  for (const model::Site& site : process.sites) ++sites[static_cast<std::size_t>(site.dialect)];
  prevailing_ = static_cast<Dialect>(std::max_element(sites.begin(), sites.end()) - sites.begin());
  if (!is_python(prevailing_)) prevailing_ = native_;
  if (process.identity.source == model::Source::Kineto) prevailing_ = Dialect::PyTorch;
}

const model::Site* Callers::site(CallId call) const {
  const Index stack = process_.calls.stack[call];
  return stack < process_.sites.size() ? &process_.sites[stack] : nullptr;
}

Caller Callers::of(CallId call, OpId op) const {
  Caller caller{prevailing_};
  if (const model::Site* known = site(call))
    caller = {is_python(known->dialect) ? known->dialect : native_, known->made_by};
  if (op != kNone && process_.ops.kind[op] == model::OpKind::Collective && !is_communication(caller.library) &&
      (process_.ops.flags[op] & model::kFromGraph) == 0) {
    const std::string_view library = model::communication_library(process_.strings[process_.ops.name[op]]);
    if (!library.empty()) caller.library = library == "nccl" ? Library::Nccl : Library::Other;
  }
  if (caller.library == Library::Nccl && caller.dialect == Dialect::PyTorch) caller.library = Library::ProcessGroup;
  if ((process_.calls.flags[call] & model::kInsideMpi) != 0 || process_.api_kind(call) == model::ApiKind::Mpi)
    caller.library = Library::Mpi;
  return caller;
}

SiteKey Callers::site_of(CallId call, OpId op) const {
  const model::Site* known = site(call);
  // With no stack at all, an upload and a download are at least not the same line.
  constexpr int kAboveApis = 24;
  if (known == nullptr && op != kNone)
    return site_key(process_, call) | static_cast<SiteKey>(process_.ops.kind[op]) << kAboveApis;
  // Kineto's lines are those where functions begin.
  if (known == nullptr || known->user.line == 0 || process_.identity.source == model::Source::Kineto)
    return site_key(process_, call);
  constexpr SiteKey kIsLine = SiteKey{1} << 31;
  return SiteKey{known->user.file} << 32 | kIsLine | known->user.line;
}

bool Callers::same_statement(CallId first, CallId second) const {
  const model::Site *one = site(first), *other = site(second);
  if (one == nullptr || other == nullptr) return false;
  if (!is_python(one->dialect)) return one->made_by != Library::None && site_of(first) == site_of(second);
  if (process_.identity.source == model::Source::Kineto) return one == other;
  const auto innermost = [&](CallId call) {
    for (const model::Frame& frame : process_.stacks[process_.calls.stack[call]]) {
      if (frame.kind == model::FrameKind::Python) return std::pair(frame.file, frame.line);
    }
    return std::pair<model::StringId, std::uint32_t>();
  };
  return innermost(first) == innermost(second);
}

double call_work(double host_work, Caller caller) {
  const double most = is_python(caller.dialect) ? kPythonCallWork : kNativeCallWork;
  return host_work <= most ? host_work : std::max(0.0, most - (host_work - most) / 2);
}

}  // namespace whywait::analysis
