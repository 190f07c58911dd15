#include <algorithm>

#include "analyzer/analysis/edit/edit.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;
using model::OpKind;

Recipe allocation_recipe(const std::string& api) {
  const auto says = [&](std::string_view word) { return api.find(word) != std::string::npos; };
  if (says("Register")) return Recipe::Register;
  if (says("Host")) return Recipe::AllocatePinned;
  if (says("Managed")) return Recipe::AllocateManaged;
  return api == "cudaMalloc" || api == "cuMemAlloc" ? Recipe::AllocateDevice : Recipe::CallOnce;
}

}  // namespace

void Edit::make_pinned(StepId copy) {
  GpuWork& work = program_.works[program_.steps[copy].work];
  const Gpu& gpu = program_.gpu_of(work);
  const double on_link = static_cast<double>(work.bytes) / gpu.link(work.kind).pinned_rate.at(program_.outlook);
  if (work.pageable()) work.duration = std::min(work.duration, gpu.copy_latency.at(program_.outlook) + on_link);
  work.host.kind = model::MemoryKind::Pinned;
  work.staging = 0;
  work.hold_lag = std::min(work.hold_lag, program_.lags.same_stream);
  work.issue_lag = std::min(work.issue_lag, program_.lags.issue);
  cap_cost(copy, program_.lags.call);
}

void Edit::warm_up_after(StepId copy) {
  const StepId cold = program_.next_issue(copy), warm = cold == kNone ? kNone : program_.next_issue(cold);
  if (warm == kNone || program_.steps[warm].site != program_.steps[cold].site ||
      !is_kernel(program_.work_of(cold)->kind))
    return;
  cap_cost(cold, program_.steps[warm].cost);
  Step& lead_up = program_.steps[program_.steps[cold].previous];
  const double usual = program_.steps[program_.steps[warm].previous].cost;
  lead_up.cost -= std::max(0.0, call_work(lead_up.cost, lead_up.caller) - usual);
}

void Edit::pin(StepId copy) {
  Step& step = program_.steps[copy];
  const bool synchronous = graph_.process.api_kind(step.call) == ApiKind::Copy;
  if (program_.works[step.work].kind == OpKind::H2D) {
    if (!write(copy, {Recipe::PinSource, Where::Ahead})) return;
  } else {
    const bool blocks = synchronous || program_.statement_end(copy) != copy;
    if (!write(copy, {Recipe::PinTarget, Where::Ahead})) return;
    write(copy,
          naming(copy, step.stream, blocks ? Recipe::PinnedDownload : Recipe::PinnedDownloadAsync, Where::Instead));
  }
  make_pinned(copy);
  stop_waiting(copy);
  if (program_.works[step.work].bytes >= kCacheFlushingBytes && program_.outlook != Outlook::Poor) warm_up_after(copy);
  if (!synchronous) return;
  step.awaits = Awaits::OwnWork;
  step.wake = program_.lags.wake;
}

void Edit::add_buffer(StepId copy) {
  GpuWork& work = program_.works[program_.steps[copy].work];
  // A symbol or an array has no second one to take turns with.
  const Recipe recipe = issue_recipe(copy);
  if (recipe != Recipe::IssueUpload && recipe != Recipe::IssueDownload) return void(refused_ = true);
  work.device.doubled = write(copy, {.recipe = Recipe::SecondBuffer,
                                     .where = Where::Ahead,
                                     .event = work.kind == OpKind::H2D ? "inputs" : "outputs"});
}

void Edit::hoist(StepId id, int alive_at_once) {
  Step& step = program_.steps[id];
  const bool pooled = is_pool_call(graph_.process.api_kind(step.call));
  if (pooled) {
    if (!write(id, {Recipe::KeepPool, step.caller.library == model::Library::None ? Where::Once : Where::Ahead}))
      return;
    if (step.caller.library != model::Library::None) write(id, {Recipe::RemoveAllocation});
  } else if (step.kind == StepKind::Free) {
    if (!write(id, {Recipe::RemoveFree})) return;
  } else if (!write(id, {allocation_recipe(graph_.process.api_name(step.call)), Where::Ahead}) ||
             !write(id, {Recipe::RemoveAllocation})) {
    return;
  } else if (alive_at_once > 1) {
    write(id, {.recipe = Recipe::SeveralAtOnce, .where = Where::Ahead, .number = alive_at_once});
  }
  // The first work after a miss waits for the memory to be mapped.
  if (const StepId user = pooled && step.cost > kPoolMiss ? program_.next_issue(id) : kNone; user != kNone)
    program_.works[program_.steps[user].work].anchored = 0;
  // A pool gives its memory back inside the sync after a free.
  for (StepId next = step.next; pooled && next != kNone; next = program_.steps[next].next) {
    Step& later = program_.steps[next];
    if (later.kind == StepKind::Allocate || later.kind == StepKind::Free) break;
    if (later.kind != StepKind::Sync) continue;
    later.wake = std::min({later.wake, program_.lags.wake, 2 * program_.lags.call});
    cap_cost(next, program_.lags.call);
    break;
  }
  // A framework searches its pool in vain before it asks the driver.
  Step& lead_up = program_.steps[step.previous];
  if (is_python(step.caller.dialect)) lead_up.cost -= call_work(lead_up.cost, step.caller);
  if (!pooled) return erase(id);
  stop_waiting(id);
  cap_cost(id, program_.lags.call);
}

void Edit::grow_in_place(StepId allocation) {
  if (write(allocation, {Recipe::GrowingSegments, Where::Environment})) erase(allocation);
}

void Edit::load_early(StepId id) {
  Step& step = program_.steps[id];
  // Frameworks compile on first use. Native code is there from the start, and only loaded late.
  const StepId next = program_.next_issue(id);
  const bool by_runtime = step.caller.dialect == model::Dialect::Cuda && next != kNone &&
                          graph_.calls.stack[step.call] != kNone && program_.steps[next].site == step.site;
  const bool lazy = (step.kind != StepKind::Load || by_runtime) && !is_python(step.caller.dialect);
  if (!write(id, lazy ? Change{Recipe::EagerLoading, Where::Environment} : Change{Recipe::LoadEarly, Where::Ahead}))
    return;
  if (step.work == kNone) return erase(id);
  stop_waiting(id);
  cap_cost(id, program_.lags.call);
  step.drains = false;
  GpuWork& work = program_.works[step.work];
  if (work.op != kNone && graph_.waits[work.op].rest == Cause::ModuleLoad) work.anchored = 0;
}

}  // namespace whywait::analysis
