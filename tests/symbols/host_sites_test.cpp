// Sites that need more than one stack: those of the host's spans, and of the backward pass.
#include <gmock/gmock.h>

#include "analyzer/symbols/symbols.hpp"

namespace whywait::symbols {
namespace {

using model::Frame;
using model::HostState;
using model::Index;
using model::ThreadId;
using model::Time;

class HostSites : public testing::Test {
 protected:
  static constexpr ThreadId kMain{0}, kEngine{1}, kOther{2};

  HostSites() {
    process_.threads.resize(3);
    process_.modules = {{"/venv/site-packages/torch/lib/libtorch_cpu.so", "00"}, {"/home/me/libio.so", "00"}};
  }

  Frame python(const std::string& file, const std::string& function, std::uint32_t line = 1) {
    return {.kind = model::FrameKind::Python, .function = text(function), .file = text(file), .line = line};
  }
  Frame torch(const std::string& file, const std::string& function) {
    return python("/venv/site-packages/torch/" + file, function);
  }
  Frame user(std::uint32_t line) { return python("/home/me/train.py", "train", line); }
  Frame engine() { return {.module = 0, .function = text("torch::autograd::Engine::thread_main(int)")}; }
  model::Stack backward_at(std::uint32_t line) {
    return {torch("autograd/graph.py", "_engine_run_backward"), torch("_tensor.py", "Tensor.backward"), user(line)};
  }

  model::CallId call(ThreadId thread, Time start, model::Stack frames) {
    return process_.calls.add({.start = start, .end = start + 1, .thread = thread, .stack = add(std::move(frames))});
  }
  void span(ThreadId thread, model::Interval when, model::Stack frames, HostState state = HostState::Running) {
    process_.host.spans.push_back({when.start, when.end, 1, thread, add(std::move(frames)), 0, model::kNone, state});
  }

  /// The user's line of each call or span of a thread.
  std::vector<std::uint32_t> lines(ThreadId thread) {
    find_sites(process_, {});
    std::vector<std::uint32_t> found;
    const auto note = [&](Index stack) {
      found.push_back(stack == model::kNone ? 0 : process_.sites.at(stack).user.line);
    };
    for (const model::CallId id : process_.calls.ids()) {
      if (process_.calls.thread[id] == thread) note(process_.calls.stack[id]);
    }
    for (const model::HostSpan& it : process_.host.spans) {
      if (it.thread == thread) note(it.stack);
    }
    return found;
  }

  model::StringId text(const std::string& name) { return process_.strings.intern(name); }

  model::Process process_;

 private:
  Index add(model::Stack frames) {
    if (frames.empty()) return model::kNone;
    process_.stacks.push_back(std::move(frames));
    return static_cast<Index>(process_.stacks.size() - 1);
  }
};

TEST_F(HostSites, EachBackwardPassGoesToItsOwnCall) {
  span(kMain, {100, 200}, backward_at(7), HostState::Lock);
  span(kMain, {300, 300}, {user(8)});
  span(kMain, {400, 500}, backward_at(9), HostState::Lock);
  const model::CallId first = call(kEngine, 50, {engine()});
  for (const Time start : {150, 290, 310, 450}) call(kEngine, start, {engine()});
  call(kOther, 460, {torch("utils/data/_utils/pin_memory.py", "pin_memory")});
  EXPECT_THAT(lines(kEngine), testing::ElementsAre(7, 7, 7, 9, 9));
  EXPECT_THAT(lines(kOther), testing::ElementsAre(0));
  const model::Site& site = process_.sites[process_.calls.stack[first]];
  EXPECT_EQ(site.user_depth, 2);
  EXPECT_EQ(site.dialect, model::Dialect::PyTorch);
}

TEST_F(HostSites, APassBetweenTwoSamplesGoesToTheNearest) {
  span(kMain, {100, 100}, backward_at(7));
  span(kMain, {200, 800}, {user(8)});
  span(kMain, {900, 900}, backward_at(9));
  for (const Time start : {250, 750}) call(kEngine, start, {engine()});
  EXPECT_THAT(lines(kEngine), testing::ElementsAre(7, 9));
}

TEST_F(HostSites, TheCallThatStartsAPassTellsWithoutSamples) {
  call(kMain, 100, backward_at(7));
  call(kEngine, 890, {engine()});
  call(kMain, 900, {torch("autograd/__init__.py", "_make_grads"), torch("autograd/__init__.py", "grad"), user(9)});
  call(kEngine, 910, {engine()});
  EXPECT_THAT(lines(kEngine), testing::ElementsAre(7, 9));
}

TEST_F(HostSites, TheEnginesThreadKeepsALineOfItsOwnAndItsIdleTime) {
  process_.threads[kEngine].name = text("pt_autograd_0");
  span(kMain, {100, 900}, backward_at(7), HostState::Lock);
  span(kEngine, {110, 120}, {torch("utils/checkpoint.py", "CheckpointFunction.backward")}, HostState::Lock);
  span(kEngine, {130, 140}, {python("/home/me/layers.py", "Mine.backward", 30)});
  span(kEngine, {150, 160}, {});
  span(kEngine, {950, 990}, {}, HostState::Lock);
  EXPECT_THAT(lines(kEngine), testing::ElementsAre(7, 30, 7, 0));
}

TEST_F(HostSites, AProfilersOperatorsShowTheEngine) {
  process_.identity.source = model::Source::Kineto;
  span(kMain, {100, 900}, {python("torch/autograd/__init__.py", "backward"), python("train.py", "step", 4)});
  call(kEngine, 200,
       {{.kind = model::FrameKind::Operator, .function = text("autograd::engine::evaluate_function: MulBackward0")}});
  EXPECT_THAT(lines(kEngine), testing::ElementsAre(4));
}

TEST_F(HostSites, SamplesAloneCauseNoWarningAndNoDialect) {
  call(kMain, 10, {engine()});
  span(kOther, {0, 5}, {{.module = 1, .function = text("load")}});
  span(kOther, {6, 9}, {python("/venv/site-packages/tqdm/_monitor.py", "run")});
  lines(kOther);
  EXPECT_THAT(process_.warnings, testing::IsEmpty());
  for (const model::Site& site : process_.sites) EXPECT_EQ(site.dialect, model::Dialect::PyTorch);
}

}  // namespace
}  // namespace whywait::symbols
