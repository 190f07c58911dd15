#include <algorithm>

#include "analyzer/analysis/edit/edit.hpp"
#include "analyzer/analysis/snippet/recipes.hpp"

namespace whywait::analysis {
namespace {

struct Relief {
  Recipe recipe;
  Estimate left;  // The share of the chore that stays on its thread.
};

Relief relief_of(Remedy remedy) {
  switch (remedy) {
    case Remedy::KeptWorkers: return {Recipe::KeepWorkers, {0.05, 0.2, 0}};
    case Remedy::FrozenHeap: return {Recipe::FreezeHeap, {0.005, 0.3, 0}};
    case Remedy::OtherProcess: return {Recipe::MoveToProcess, {0, 0.2, 0}};
    case Remedy::NoSleep: return {Recipe::RemoveSleep, {}};
    case Remedy::RarerLog: return {Recipe::LogRarely, {0.1, 0.2, 0.05}};
    case Remedy::BackgroundSave: return {Recipe::SaveInBackground, {0.05, 0.4, 0}};
    case Remedy::AnyShape: return {Recipe::CompileForAnyShape, {0, 0.1, 0}};
    case Remedy::LaterRead: return {Recipe::ReadArrayLater, {0, 0.1, 0}};
    default: return {Recipe::SpeedUp, {}};
  }
}

}  // namespace

bool Edit::write(const Chore& chore, Change change) {
  const Deed& deed = graph_.profile[chore.deed];
  const Step& step = program_.steps[chore.step];
  change.caller = {step.caller.dialect};
  if (recipe_text(change.recipe, change.caller) == nullptr) return refused_ = true, false;
  change.call = step.call;
  change.site = change.where < Where::Ahead ? 0 : chore.site;
  change.frame = deed.purpose.frame;
  if (change.frame == nullptr && change.where == Where::Instead)
    change.where = chore.in_tail ? Where::After : Where::Before;
  if (log_ != nullptr && !chore.is_echo) log_->add(change);
  return true;
}

void Edit::shorten(const Chore& chore, Remedy remedy, double share_left, double time_left) {
  Step& step = program_.steps[chore.step];
  double &cost = chore.in_tail ? program_.tail : step.cost,
         &spared = chore.in_tail ? program_.tail_spared : step.spared;
  const double taken = std::min(cost, (1 - share_left) * chore.share * (cost + spared)) - time_left;
  cost -= taken;
  spared += taken;
  if (!chore.in_tail) step.wake = std::max(0.0, step.wake - taken);
  step.faulting = std::min(step.faulting, step.cost);
  step.remedies.add(remedy);
}

void Edit::relieve(const Chore& chore, Remedy remedy) {
  const auto [recipe, left] = relief_of(remedy);
  const bool once = remedy == Remedy::FrozenHeap || remedy == Remedy::OtherProcess;
  const bool where_made = remedy == Remedy::KeptWorkers || remedy == Remedy::AnyShape;
  if (!write(chore, {recipe, once ? Where::Once : where_made ? Where::Ahead : Where::Instead})) return;
  if (remedy == Remedy::BackgroundSave) {
    write(chore, {Recipe::NewSaver, Where::Once});
    background_ += chore.is_echo ? 0 : chore.recorded;
    program_.least_length = std::max(program_.least_length, background_);
  }
  shorten(chore, remedy, left.at(program_.outlook), 0);
  if (remedy == Remedy::Rewritten && !chore.in_tail) drop_launch_after(chore);
}

void Edit::drop_launch_after(const Chore& chore) {
  const StepId id = program_.steps[chore.step].next;
  const Step& step = program_.steps[id];
  const model::Frame* line = graph_.profile[chore.deed].purpose.frame;
  const Index stack = graph_.calls.stack[step.call];
  const bool at_line =
      line != nullptr && line->line != 0 && stack != kNone && on_same_line(*line, graph_.process.sites[stack].user);
  // A call that blocks or loads is another fix's business.
  if ((at_line || chore.is_echo) && !step.waits()) cap_cost(id, std::max(0.0, step.cost - kPythonCallWork));
}

void Edit::load_in_workers(const Chore& chore, const Workers& workers) {
  const bool first = chore.activity == Activity::Loading;
  const Recipe recipe = workers.count == 0  ? Recipe::CheaperItems
                        : workers.as_factor ? Recipe::MultiplyWorkers
                                            : Recipe::Workers;
  if (!write(chore, {.recipe = recipe, .where = Where::Ahead, .number = workers.count})) return;
  if (workers.prefetch) write(chore, {Recipe::PrefetchMore, Where::Ahead});
  // A short gap only may hold a batch, unless that is uploaded next.
  const StepId next = chore.in_tail ? kNone : program_.next_issue(chore.step);
  const bool holds_batch = 2 * chore.share > 1 || (next != kNone && program_.work_of(next)->kind == model::OpKind::H2D);
  const double hand_over = first && holds_batch ? DeviceModel::kBatchHandOver.at(program_.outlook) : 0;
  shorten(chore, workers.count == 0 ? Remedy::Rewritten : first ? Remedy::Workers : Remedy::MoreWorkers, 0, hand_over);
  const Estimate& slowdown = first ? DeviceModel::kWorkerSlowdown : DeviceModel::kCrowdedWorkers;
  program_.least_length =
      workers.supply * slowdown.at(program_.outlook) * static_cast<double>(program_.stretch.span.length());
  if (workers.count != 0) pin_uploads_after(chore);
}

void Edit::pin_uploads_after(const Chore& chore) {
  if (chore.in_tail) return;
  for (const StepId upload : uploads_after(program_, chore.step)) {
    make_pinned(upload);
    program_.works[program_.steps[upload].work].host.renewed = true;  // Each batch has a buffer of its own.
  }
}

void Edit::pin_batches(const Chore& chore, bool written) {
  if (written && !write(chore, {Recipe::PinBatches, Where::Ahead})) return;
  shorten(chore, Remedy::PinnedBatches, DeviceModel::kHandOverWhenPinned.at(program_.outlook), 0);
  pin_uploads_after(chore);
}

void Edit::skip_compilers_call(StepId id) {
  Step& step = program_.steps[id];
  cap_cost(id, 0);
  step.wake = step.release = 0;
  if (step.work == kNone) return;
  GpuWork& work = program_.works[step.work];
  work.duration = work.anchored = work.staging = work.issue_lag = work.release = 0;
}

void Edit::fuse_optimizer(StepId id, OptimizerChange change, double lead_up) {
  if (!write(id,
             {change == OptimizerChange::ToForeach ? Recipe::ForeachOptimizer : Recipe::FusedOptimizer, Where::Ahead}))
    return;
  const DeviceModel::OptimizerCost left = change == OptimizerChange::ForeachToFused ? DeviceModel::kForeachToFused
                                          : change == OptimizerChange::ToFused      ? DeviceModel::kSingleToFused
                                                                                    : DeviceModel::kSingleToForeach;
  Step& step = program_.steps[id];
  const double on_host = left.host.at(program_.outlook);
  Step& before = program_.steps[step.previous];
  const double taken = (1 - on_host) * lead_up * before.cost;
  before.cost -= taken;
  before.wake = std::max(0.0, before.wake - taken);
  cap_cost(id, step.cost * on_host);
  step.remedies.add(Remedy::FusedOptimizer);
  GpuWork& work = program_.works[step.work];
  work.duration *= left.gpu.at(program_.outlook);
  work.anchored = 0;
}

void Edit::compile(std::span<const StepId> steps, Compiling how) {
  constexpr EnumArray<Compiling, Recipe, 4> kRecipeFor{
      {Recipe::StaticCacheInGenerate, Recipe::StaticCache, Recipe::CompileModel, Recipe::CompileWithGraphs}};
  if (!write(steps.front(), {kRecipeFor[how], Where::Once})) return;
  const Remedy remedy = how <= Compiling::Decoder ? Remedy::StaticCache : Remedy::CompiledModel;
  const Outlook outlook = program_.outlook;
  // A model that is compiled already checks its guards as it is.
  double ahead = how == Compiling::WithGraphs ? 0 : DeviceModel::kCompiledCall.at(outlook);
  for (const StepId id : steps) {
    Step& step = program_.steps[id];
    step.remedies.add(remedy);
    // A wait ends one graph, and another begins.
    if (step.waits() && step.kind == StepKind::Sync) ahead += DeviceModel::kCompiledCall.at(outlook);
    if (step.waits()) continue;
    step.graph = InGraph::Captured;
    step.wake = 0;
    cap_cost(id, 0);
    if (step.work == kNone) continue;
    ahead += DeviceModel::kCompiledCallPerKernel.at(outlook);
    GpuWork& work = program_.works[step.work];
    work.queue = kNone;
    if (is_fusable(graph_.process, work.op)) work.duration *= DeviceModel::kFusedKernels.at(outlook);
  }
  program_.steps[program_.steps[steps.front()].previous].cost += ahead;
}

}  // namespace whywait::analysis
