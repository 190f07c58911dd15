#include "tests/analysis/simulated_python.hpp"

#include "analyzer/symbols/symbols.hpp"

namespace whywait::testing {
namespace {

constexpr Time kOperatorWork = 8 * kUs;

}  // namespace

SimulatedPython::SimulatedPython() {
  gpu.draft().modules.push_back({"/venv/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so"});
  gpu.draft().host.cpus = 16;
  gpu.call(0, "cudaSetDevice", model::ApiKind::Other, kUs);
}

Index SimulatedPython::stack_of(const Frames& frames, const std::string& native) {
  model::Process& process = gpu.draft();
  const auto [known, fresh] = stacks_.try_emplace({frames, native}, process.stacks.size());
  if (!fresh) return known->second;
  model::Stack& stack = process.stacks.emplace_back();
  if (!native.empty()) stack.push_back({.module = 0, .function = process.strings.intern(native)});
  for (const std::string& frame : Frames(frames.rbegin(), frames.rend())) {
    const std::size_t line = frame.find(':'), function = frame.find(':', line + 1);
    const std::string prefix = frame.starts_with('/') ? "" : "/venv/lib/python3.12/site-packages/";
    stack.push_back({.kind = model::FrameKind::Python,
                     .function = process.strings.intern(frame.substr(function + 1)),
                     .file = process.strings.intern(prefix + frame.substr(0, line)),
                     .line = static_cast<std::uint32_t>(std::stoi(frame.substr(line + 1)))});
  }
  return known->second;
}

void SimulatedPython::run(const Frames& frames, Time length, model::HostState state, ThreadId holder) {
  truth_.push_back({gpu.now(), gpu.now() + length, 0, ThreadId(0), stack_of(frames, ""), 0, holder, state});
  gpu.host(length);
}

ThreadId SimulatedPython::beside(const Frames& frames) {
  const ThreadId thread = gpu.draft().threads.add({200});
  besides_.push_back({.thread = thread, .stack = stack_of(frames, "")});
  return thread;
}

void SimulatedPython::claim_calls(CallId first, Time start, const Frames& frames, const std::string& native) {
  const Index stack = stack_of(frames, native);
  model::Calls& calls = gpu.draft().calls;
  for (const CallId call : model::IdRange<CallId>{first, calls.end_id()}) calls.stack[call] = stack;
  truth_.push_back({start, gpu.now(), 0, ThreadId(0), stack_of(frames, "")});
}

void SimulatedPython::launch(const Frames& frames, const std::string& kernel, Time length, const std::string& native) {
  const CallId first = gpu.draft().calls.end_id();
  const Time start = gpu.now();
  gpu.host(kOperatorWork);
  gpu.kernel(0, SimulatedGpu::kDefaultStream, kernel, length, 1);
  claim_calls(first, start, frames, native);
}

void SimulatedPython::blocking_copy(const Frames& frames, model::OpKind kind, std::uint64_t bytes,
                                    const std::string& native) {
  const CallId first = gpu.draft().calls.end_id();
  const Time start = gpu.now();
  gpu.host(kOperatorWork);
  kind == model::OpKind::H2D ? gpu.upload(0, SimulatedGpu::kDefaultStream, bytes, false)
                             : gpu.download(0, SimulatedGpu::kDefaultStream, bytes, false);
  gpu.sync(0, SimulatedGpu::kDefaultStream);
  claim_calls(first, start, frames, native);
}

model::Process SimulatedPython::finish(Time period) {
  const Time end = gpu.now();
  model::Process process = gpu.finish();
  model::Host& host = process.host;
  host.period = period;
  if (period == 0) host.spans = truth_;
  std::mt19937 random(1);
  auto doing = truth_.begin();
  for (Time moment = 0; period > 0 && moment < end; moment += period / 2 + static_cast<Time>(random() % period)) {
    while (doing != truth_.end() && doing->end <= moment) ++doing;
    if (doing == truth_.end() || doing->start > moment) continue;
    model::HostSpan& sample = host.spans.emplace_back(*doing);
    sample.start = sample.end = moment;
    sample.samples = 1;
  }
  for (model::HostSpan span : besides_) {
    span.end = end;
    span.samples = period == 0 ? 0 : static_cast<Index>(end / period);
    host.spans.push_back(span);
  }
  for (const Time moment : {Time{0}, end}) {
    for (int pid = 0; pid < workers_.first; ++pid)
      host.children.push_back({moment, pid, 0, static_cast<Time>(workers_.second * static_cast<double>(moment))});
  }
  symbols::find_sites(process, {});
  return process;
}

}  // namespace whywait::testing
