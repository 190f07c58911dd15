#include "tests/analysis/data_flow.hpp"

#include <map>
#include <random>

namespace whywait::testing {
namespace {

using analysis::LocalStreamId;
using analysis::StepId;
using analysis::StepKind;
using model::ApiKind;
using model::kNone;
using model::OpKind;
using model::StreamKind;

constexpr std::size_t kBuffersOfEachKind = 12, kDevice = 0, kHost = 1;
constexpr int kNoEvent = -1;

/// Something that happens at one moment. It comes after its predecessors in the list, and may run once they have.
struct Moment {
  std::vector<int> after;
  StepId step = kNone;
  std::array<bool, 2> touches{};
};

class Rules {
 public:
  Rules(const model::Process& process, const analysis::Program& program) : process_(process), program_(program) {
    for (const StepId id : program.in_order()) take(id);
  }

  std::vector<Moment> moments;

 private:
  int add(Moment moment) {
    std::erase(moment.after, kNoEvent);
    moments.push_back(std::move(moment));
    return static_cast<int>(moments.size()) - 1;
  }

  /// What anything that is put into the stream now has to wait for.
  std::vector<int> ahead_in(LocalStreamId stream) const {
    std::vector<int> ahead;
    for (const auto& [other, last] : stream_ends_) {
      const StreamKind one = program_.streams[stream].kind, two = program_.streams[other].kind;
      if (other == stream || (one == StreamKind::LegacyDefault && two == StreamKind::Blocking) ||
          (one == StreamKind::Blocking && two == StreamKind::LegacyDefault))
        ahead.push_back(last);
    }
    return ahead;
  }

  int enqueue(LocalStreamId stream, Moment moment) {
    for (const int earlier : ahead_in(stream)) moment.after.push_back(earlier);
    return stream_ends_[stream] = add(std::move(moment));
  }

  /// Recorded calls are told by their names, so that a wait which the reader overlooked still counts.
  ApiKind api_of(const analysis::Step& step) const {
    if (step.kind == StepKind::Removed || step.dropped) return ApiKind::Other;
    if (!step.inserted) {
      const bool not_ready = (process_.calls.flags[step.call] & model::kNotReady) != 0;
      return not_ready ? ApiKind::Other : process_.api_kind(step.call);
    }
    if (step.kind == StepKind::Record) return ApiKind::EventRecord;
    if (step.kind == StepKind::Wait) return ApiKind::StreamWaitEvent;
    return step.awaits == analysis::Awaits::Context ? ApiKind::DeviceSync : ApiKind::StreamSync;
  }

  void take(StepId id) {
    const analysis::Step& step = program_.steps[id];
    int& thread = thread_ends_.try_emplace(step.thread, kNoEvent).first->second;
    if (step.kind == StepKind::HostWork) {
      thread = add({{thread}, id, {false, true}});
      return;
    }
    if (const analysis::GpuWork* work = program_.work_of(id)) {
      const bool staged = work->pageable() && work->kind == OpKind::H2D;
      if (staged) thread = add({{thread}, id, {false, true}});
      const int done = enqueue(step.stream, {{thread}, id, {true, !staged}});
      if (work->pageable() && !staged) thread = done;
      return;
    }
    Moment wait{{thread}};
    switch (api_of(step)) {
      case ApiKind::EventRecord: events_[id] = enqueue(step.stream, {}); return;
      case ApiKind::StreamWaitEvent:
        enqueue(step.stream, {{events_.try_emplace(step.record, kNoEvent).first->second}});
        return;
      case ApiKind::StreamSync:
      case ApiKind::StreamQuery:
        for (const int earlier : ahead_in(step.stream)) wait.after.push_back(earlier);
        break;
      case ApiKind::DeviceSync:
      case ApiKind::Free:
        for (const auto& [stream, last] : stream_ends_) wait.after.push_back(last);
        break;
      default: return;
    }
    thread = add(std::move(wait));
  }

  const model::Process& process_;
  const analysis::Program& program_;
  std::map<model::ThreadId, int> thread_ends_;
  std::map<LocalStreamId, int> stream_ends_;
  std::map<StepId, int> events_;
};

/// The moment itself, and all that cannot happen before it.
std::vector<char> held_with(const std::vector<Moment>& moments, std::size_t first) {
  std::vector<char> held(moments.size());
  for (std::size_t at = first; at < moments.size(); ++at) {
    held[at] = at == first;
    for (const int earlier : moments[at].after) held[at] |= held[earlier];
  }
  return held;
}

/// For each side of each step, a digest of the values that it read. Every write stores a value of its own.
std::vector<std::uint64_t> run(const std::vector<Moment>& moments, const std::vector<char>& held,
                               const model::Table<StepId, DataFlow::Accesses>& accesses) {
  std::vector<std::uint64_t> memory(2 * kBuffersOfEachKind), read(2 * accesses.size());
  for (const char late : {0, 1}) {
    for (std::size_t at = 0; at < moments.size(); ++at) {
      for (const std::size_t side : {kDevice, kHost}) {
        if (held[at] != late || !moments[at].touches[side]) continue;
        const std::size_t reader = 2 * moments[at].step.row() + side;
        for (const auto [buffer, writes] : accesses[moments[at].step][side]) {
          if (writes) memory[buffer] = reader + 1;
          if (!writes) read[reader] = read[reader] * 1'000'003 + memory[buffer];
        }
      }
    }
  }
  return read;
}

DataFlow::Accesses wanted_by(const analysis::GpuWork* work, std::mt19937& random) {
  const auto on = [&](std::size_t side, bool writes) {
    return DataFlow::Access{side * kBuffersOfEachKind + random() % kBuffersOfEachKind, writes};
  };
  DataFlow::Accesses wanted;
  for (int tries = 0; tries < 3; ++tries) {
    // The host and kernels may touch anything that they can reach, pinned memory included.
    const bool copies = work != nullptr && is_copy(work->kind), up = copies && work->kind == OpKind::H2D;
    if (work != nullptr) wanted[kDevice].push_back(on(kDevice, copies ? up : random() % 2 == 0));
    wanted[kHost].push_back(on(kHost, copies ? !up : random() % 2 == 0));
  }
  return wanted;
}

}  // namespace

DataFlow::DataFlow(const model::Process& process, const analysis::Program& program, std::uint32_t seed)
    : process_(process), accesses_(program.steps.size()) {
  const std::vector<Moment> moments = Rules(process, program).moments;
  std::mt19937 random(seed);
  struct Use {
    std::vector<char> followers;
    bool writes;
  };
  std::vector<std::vector<Use>> uses(2 * kBuffersOfEachKind);
  for (std::size_t at = 0; at < moments.size(); ++at) {
    const Moment& moment = moments[at];
    if (moment.step == kNone) continue;
    const Accesses wanted = wanted_by(program.work_of(moment.step), random);
    const std::vector<char> followers = held_with(moments, at);
    for (const std::size_t side : {kDevice, kHost}) {
      for (const Access access : wanted[side]) {
        const auto races = [&](const Use& use) { return (use.writes || access.writes) && use.followers[at] == 0; };
        if (!moment.touches[side] || std::any_of(uses[access.buffer].begin(), uses[access.buffer].end(), races))
          continue;
        uses[access.buffer].push_back({followers, access.writes});
        accesses_[moment.step][side].push_back(access);
      }
    }
  }
  expected_ = run(moments, std::vector<char>(moments.size()), accesses_);
}

int DataFlow::wrong_runs(const analysis::Program& edited) const {
  const std::vector<Moment> moments = Rules(process_, edited).moments;
  int wrong = 0;
  for (std::size_t at = 0; at < moments.size(); ++at)
    wrong += moments[at].step != kNone && run(moments, held_with(moments, at), accesses_) != expected_;
  return wrong;
}

}  // namespace whywait::testing
