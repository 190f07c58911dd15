// Host code that the GPU waits for, in simulated Python programs.
#include <gmock/gmock.h>

#include "tests/analysis/programs.hpp"
#include "tests/analysis/simulated_python.hpp"

namespace whywait::testing {
namespace {

using analysis::Finding;
using analysis::HostTime;
using analysis::Result;
using analysis::Safety;
using model::HostState;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Ne;
using ::testing::Not;
using PythonFrames = SimulatedPython::Frames;

constexpr int kPythonSteps = 60;

std::string main_at(int line) { return "/app/train.py:" + std::to_string(line) + ":main"; }

Result judged(SimulatedPython& python, Time period = kMs) { return analysis::analyze(python.finish(period), {}); }

double ms_per_step(const Result& result, Time window_ns) { return analysis::per_iteration(result, window_ns) / kMs; }

/// Each step does `before`, runs a kernel of 5 ms and reads its result.
SimulatedPython training(const std::function<void(SimulatedPython&, int step)>& before) {
  SimulatedPython python;
  python.steps(kPythonSteps, [&](int step) {
    before(python, step);
    python.launch({main_at(20)}, "gemm", 5 * kMs);
    python.item({main_at(21)});
  });
  return python;
}

Result after_doing(const PythonFrames& frames, Time length, HostState state = HostState::Running) {
  SimulatedPython python = training([&](SimulatedPython& host, int) { host.run(frames, length, state); });
  return judged(python);
}

double exposed_ms(const Result& result, std::uint32_t line, HostState state) {
  double exposed = 0;
  for (const HostTime& row : result.host_time.value())
    exposed += row.place.line == line && row.state == state ? static_cast<double>(row.exposed_ns) : 0;
  return exposed / kMs / static_cast<double>(result.iterations->spans.size());
}

const PythonFrames kOwnLoader{main_at(10), "torch/utils/data/dataloader.py:700:_BaseDataLoaderIter.__next__",
                              "torch/utils/data/_utils/fetch.py:52:fetch", "/app/data.py:5:Images.__getitem__"};
const PythonFrames kWorkersLoader{main_at(10), "torch/utils/data/dataloader.py:700:_BaseDataLoaderIter.__next__",
                                  "torch/utils/data/dataloader.py:1200:_MultiProcessingDataLoaderIter._try_get_data"};

PythonFrames under(PythonFrames outer, const PythonFrames& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

TEST(HostTime, IsUnknownWithoutSamples) {
  SimulatedGpu gpu;
  gpu.steps(5, [&](int) { gpu.host(5 * kMs), gpu.kernel(1, kStream, "work", kMs); });
  const Result result = on_steps(std::move(gpu));
  EXPECT_FALSE(result.host_time);
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST(HostTime, LeavesOutWhatIsHiddenBehindKernels) {
  for (const Time period : {Time{0}, kMs}) {
    SimulatedPython python;
    python.steps(kPythonSteps, [&](int) {
      python.launch({main_at(1)}, "gemm", 10 * kMs);
      python.run({main_at(2)}, 6 * kMs);
      python.run({main_at(3)}, 9 * kMs, HostState::Reading);
      python.launch({main_at(4)}, "relu", kMs);
      python.item({main_at(5)});
    });
    const Result result = judged(python, period);
    EXPECT_EQ(exposed_ms(result, 2, HostState::Running), 0);
    EXPECT_NEAR(exposed_ms(result, 3, HostState::Reading), 5, 0.05);
  }
}

TEST(HostTime, GapsShorterThanThePeriodGoToTheirOwnCode) {
  SimulatedPython python;
  python.steps(2000, [&](int) {
    python.launch({main_at(1)}, "gemm", 2 * kMs);
    python.run({main_at(2)}, 700 * kUs);
    python.item({main_at(3)});
    python.run({main_at(4)}, 100 * kUs, HostState::Writing);
    python.run({main_at(5)}, 300 * kUs);
  });
  const Result result = judged(python);
  EXPECT_NEAR(exposed_ms(result, 4, HostState::Writing), 0.1, 0.02);
  EXPECT_NEAR(exposed_ms(result, 5, HostState::Running), 0.3, 0.02);
  EXPECT_EQ(exposed_ms(result, 2, HostState::Running), 0);
}

TEST(HostTime, NativeCodeGoesByItsSystemCallAndTheCallsOnEitherSide) {
  SimulatedGpu gpu;
  model::Host& host = gpu.draft().host;
  host.period = kMs;
  const model::StringId sleep = gpu.draft().strings.intern("clock_nanosleep");
  gpu.steps(10, [&](int) {
    gpu.kernel(1, kStream, "first", kMs);
    gpu.sync(2, kStream);
    host.spans.push_back(
        {gpu.now() + kMs / 2, gpu.now() + 9 * kMs / 2, 5, ThreadId(0), kNone, sleep, kNone, HostState::Sleeping});
    gpu.host(5 * kMs);
    gpu.kernel(4, kStream, "second", kMs);
  });
  const Result result = on_steps(std::move(gpu));
  const HostTime& top = result.host_time.value().at(0);
  EXPECT_EQ(top.place.label, "between app.cu:2 and app.cu:4");
  EXPECT_EQ(top.follows.value().line, 2);
  EXPECT_EQ(top.blocked_in, "clock_nanosleep");
  EXPECT_EQ(result.findings.at(0).kind, "remove_sleep");
  EXPECT_THAT(result.findings.at(0).change, HasSubstr("// Before app.cu:4"));
}

struct Chore {
  const char* kind;
  PythonFrames frames;
  HostState state;
  double ms_after;
  const char* code;
  Safety safety = Safety::Unchecked;
};

TEST(HostFixes, EachChoreGetsItsOwnFixAtTheUsersLine) {
  const Chore chores[] = {
      {"remove_sleep", {main_at(10)}, HostState::Sleeping, 5, "No sleep"},
      {"freeze_heap", {main_at(10)}, HostState::Collecting, 5.1, "gc.freeze()", Safety::KeepsOrder},
      {"log_less_often", {main_at(10)}, HostState::Writing, 5.4, "one time in ten"},
      {"log_less_often",
       {main_at(10), "/usr/lib/python3.12/logging/__init__.py:9:info"},
       HostState::Running,
       5.4,
       "ten"},
      {"save_in_background", {main_at(10), "torch/serialization.py:9:save"}, HostState::Writing, 5.2, "saver.submit"},
      {"compile_once",
       {main_at(10), "torch/_dynamo/convert_frame.py:9:_compile", "torch/fx/graph.py:1:f"},
       HostState::Collecting,
       5,
       "dynamic=True"},
      {"persistent_workers",
       {main_at(10), "torch/utils/data/dataloader.py:9:_MultiProcessingDataLoaderIter.__init__"},
       HostState::Running,
       5.2,
       "persistent_workers=True"},
      {"loader_workers", kOwnLoader, HostState::Reading, 5.4, "num_workers=4"},
      {"slow_code", {main_at(3), "/app/train.py:10:tokenize"}, HostState::Running, 5, "Do less"},
  };
  for (const Chore& chore : chores) {
    SCOPED_TRACE(chore.kind);
    const Result result = after_doing(chore.frames, 4 * kMs, chore.state);
    ASSERT_EQ(result.findings.size(), 1);
    const Finding& finding = result.findings.front();
    EXPECT_EQ(finding.kind, chore.kind);
    EXPECT_EQ(finding.cause, analysis::Cause::HostWork);
    EXPECT_EQ(finding.sites.at(0).label, "train.py:10");
    EXPECT_EQ(finding.safety, chore.safety);
    EXPECT_THAT(finding.change, HasSubstr(chore.code));
    EXPECT_NEAR(ms_per_step(result, finding.predicted_ns), chore.ms_after, 0.3);
    EXPECT_EQ(result.verdict.bound, analysis::Bound::HostWork);
  }
}

TEST(HostFixes, NoneIsOfferedForWhatTheGpuHides) {
  for (const auto& [frames, state] : {std::pair(PythonFrames{main_at(10)}, HostState::Sleeping),
                                      {PythonFrames{main_at(10)}, HostState::Collecting},
                                      {PythonFrames{main_at(10)}, HostState::Running},
                                      {kOwnLoader, HostState::Running}}) {
    SimulatedPython python;
    python.steps(kPythonSteps, [&, doing = frames, how = state](int) {
      python.launch({main_at(1)}, "gemm", 5 * kMs);
      python.run(doing, 4 * kMs, how);
      python.item({main_at(21)});
    });
    EXPECT_THAT(judged(python).findings, IsEmpty());
  }
}

TEST(HostFixes, ALibrarysOwnSleepIsNotTheUsersToRemove) {
  EXPECT_THAT(after_doing({main_at(10), "redis/retry.py:5:call"}, 4 * kMs, HostState::Sleeping).findings,
              Each(Field(&Finding::kind, "slow_code")));
}

TEST(HostFixes, ABoundIsNoPromise) {
  const Result result = after_doing({main_at(10)}, 4 * kMs);
  EXPECT_TRUE(result.findings.at(0).upper_bound);
  EXPECT_EQ(result.findings.at(0).gain_low_ns, 0);
  EXPECT_EQ(result.best_conditional_ns, result.untraced_ns);
}

TEST(HostFixes, ABoundDoesNotTakeCreditForASlowCall) {
  SimulatedPython python = training([&](SimulatedPython& host, int) {
    host.run({main_at(10)}, 500 * kUs);
    host.gpu.call(0, "cudaMalloc", model::ApiKind::Alloc, 10 * kMs);
    host.gpu.draft().calls.stack.back() = host.stack_of({main_at(10)}, "c10::cuda::malloc");
  });
  EXPECT_THAT(judged(python, 0).findings, Not(Contains(Field(&Finding::kind, "slow_code"))));
}

TEST(HostFixes, ABackgroundSaveHasToKeepUp) {
  const Result result = after_doing({main_at(10), "torch/serialization.py:9:save"}, 20 * kMs, HostState::Writing);
  EXPECT_NEAR(ms_per_step(result, result.findings.at(0).predicted_ns), 20, 0.5);
}

TEST(HostFixes, ARareCheckpointIsNoIdleTime) {
  SimulatedPython python = training([&](SimulatedPython& host, int step) {
    if (step == 40) host.run({main_at(10), "torch/serialization.py:9:save"}, 400 * kMs, HostState::Writing);
  });
  const Result result = judged(python);
  EXPECT_EQ(result.iterations->rhythm.idle_ns, 0);
  EXPECT_EQ(result.findings.at(0).kind, "save_in_background");
}

TEST(HostFixes, AWaitForTheGilNamesItsHolder) {
  ThreadId holder = kNone;
  SimulatedPython python = training([&](SimulatedPython& host, int step) {
    if (step == 0) holder = host.beside({"/app/index.py:7:parse"});
    host.run({main_at(10)}, 5 * kMs, HostState::Gil, holder);
  });
  const Finding first = judged(python).findings.at(0);
  EXPECT_EQ(first.kind, "free_gil");
  EXPECT_THAT(first.diagnosis, HasSubstr("parse (index.py:7)"));
}

TEST(InputPipeline, WorkersAreAsManyAsKeepUpAndTheSlowestTransformIsNamed) {
  SimulatedPython python = training([&](SimulatedPython& host, int) {
    host.run(under(kOwnLoader, {"torchvision/transforms/functional.py:400:resize", "PIL/Image.py:9:resize"}), 24 * kMs);
    host.run(under(kOwnLoader, {"torchvision/transforms/functional.py:100:to_tensor"}), 6 * kMs);
    host.blocking_copy({main_at(11)}, model::OpKind::H2D, 8 * kMiB, "at::native::copy_");
  });
  const Finding first = judged(python).findings.at(0);
  EXPECT_EQ(first.fix, "Give the DataLoader 7 workers");
  EXPECT_THAT(first.diagnosis, HasSubstr("resize (functional.py:400), with 8"));
}

TEST(InputPipeline, TheCpusLimitTheGain) {
  SimulatedPython python = training([&](SimulatedPython& host, int) { host.run(kOwnLoader, 60 * kMs); });
  python.gpu.draft().host.cpus = 4;
  const Result result = judged(python);
  EXPECT_THAT(result.findings.at(0).change, HasSubstr("num_workers=2"));
  EXPECT_NEAR(ms_per_step(result, result.findings.at(0).predicted_ns), 33, 4);
}

/// Workers deliver a batch every 20 ms, to a loop that launches for 2 ms of them.
Result starving(int workers, double busy, int cpus) {
  SimulatedPython python;
  python.workers(workers, busy);
  python.gpu.draft().host.cpus = cpus;
  python.steps(kPythonSteps, [&](int) {
    python.run(kWorkersLoader, 16 * kMs, HostState::Waiting);
    for (int layer = 0; layer < 330; ++layer) python.launch({main_at(20)}, "gemm", 2 * kUs);
    python.item({main_at(21)});
  });
  return judged(python);
}

TEST(InputPipeline, BusyWorkersBecomeMore) {
  const Result result = starving(1, 1, 16);
  EXPECT_EQ(result.findings.at(0).fix, "Give the DataLoader 8 workers");
  EXPECT_NEAR(ms_per_step(result, result.findings.at(0).predicted_ns), 3.4, 0.5);  // Less the tracer's part.
}

TEST(InputPipeline, WorkersThatWaitNeedNoCpus) {
  EXPECT_THAT(starving(2, 0.1, 4).findings.at(0).change,
              AllOf(HasSubstr("num_workers=16"), HasSubstr("prefetch_factor")));
}

TEST(InputPipeline, WithNoCpuLeftNothingButCheaperItemsHelps) {
  const Result result = starving(4, 1, 4);
  ASSERT_EQ(result.findings.size(), 1) << "a graph gains nothing while the workers set the pace";
  EXPECT_THAT(result.findings.front().fix, HasSubstr("cannot keep up"));
  EXPECT_TRUE(result.findings.front().upper_bound);
}

Result optimizing(const std::string& file, const std::string& kernel, int kernels) {
  SimulatedPython python;
  python.steps(20, [&](int) {
    python.launch({main_at(1)}, "triton_poi_fused_0", 300 * kUs);
    const PythonFrames step{main_at(2), "torch/optim/optimizer.py:9:wrapper", "torch/optim/" + file + ":9:Some.step"};
    for (int launched = 0; launched < kernels; ++launched) {
      python.run(step, 2 * kMs / kernels);
      python.launch(step, kernel, 5 * kUs);
    }
    python.item({main_at(3)});
  });
  return judged(python);
}

TEST(Optimizer, GetsTheFasterFormThatItHas) {
  const auto has = [](const char* fix) { return Contains(Field(&Finding::fix, HasSubstr(fix))); };
  EXPECT_THAT(optimizing("adam.py", "multi_tensor_apply_kernel", 6).findings, has("fused=True"));
  EXPECT_THAT(optimizing("rmsprop.py", "vectorized_elementwise_kernel", 6).findings, has("foreach=True"));
  EXPECT_THAT(optimizing("rmsprop.py", "multi_tensor_apply_kernel", 6).findings, Not(has("optimizer")));
  EXPECT_THAT(optimizing("adam.py", "multi_tensor_apply_kernel<FusedAdam>", 6).findings, Not(has("optimizer")));
  EXPECT_THAT(optimizing("lbfgs.py", "vectorized_elementwise_kernel", 6).findings, Not(has("optimizer")));
}

TEST(Decoding, AStaticCacheComesBeforeAGraph) {
  SimulatedPython python;
  const PythonFrames loop{main_at(1), "transformers/generation/utils.py:9:GenerationMixin.generate"};
  python.steps(20, [&](int) {
    for (int layer = 0; layer < 300; ++layer) {
      python.gpu.host(15 * kUs);
      python.launch(under(loop, {"torch/nn/modules/module.py:9:Module._call_impl",
                                 "transformers/models/llama.py:9:Llama.forward"}),
                    "gemv", 2 * kUs);
    }
    python.launch(loop, "argmax", 2 * kUs);
    python.item(loop);
  });
  const Finding first = judged(python).findings.at(0);
  EXPECT_EQ(first.kind, "static_cache");
  EXPECT_THAT(first.change, HasSubstr("cache_implementation"));
  EXPECT_EQ(first.safety, Safety::Unchecked);
}

/// Logs every tenth step, and is recorded from the seventh.
Result training_small_model(const std::string& kernel, const std::string& native = "at::mm",
                            const PythonFrames& reader = {}) {
  SimulatedPython python;
  for (int step = 7; step < 70; ++step) {
    if (!reader.empty()) python.item(reader);
    for (const PythonFrames& pass : {PythonFrames{main_at(1), "torch/nn/modules/module.py:9:Module._call_impl"},
                                     PythonFrames{main_at(2), "torch/autograd/graph.py:9:_engine_run_backward"}}) {
      for (int layer = 0; layer < 100; ++layer) {
        python.gpu.host(20 * kUs);
        python.launch(pass, kernel + pass.front(), 2 * kUs, native);
      }
    }
    python.launch({main_at(3)}, "update", 2 * kUs);
    python.gpu.device_sync(0);
    if (step % 10 == 9) python.item({main_at(4)});
  }
  return judged(python);
}

TEST(Training, ALaunchBoundModelIsCompiledThoughItsFirstIterationIsCutShort) {
  EXPECT_THAT(training_small_model("gemv").findings.at(0).change, HasSubstr("compiled = torch.compile(model,"));
  EXPECT_THAT(training_small_model("triton_poi").findings.at(0).fix, HasSubstr("Add mode="));
}

TEST(Training, AReadInTheForwardPassHasToGoBeforeCompiling) {
  const PythonFrames reader{main_at(1), "torch/nn/modules/module.py:9:Module._call_impl",
                            "torch/nn/masks.py:5:is_causal"};
  const Finding first = training_small_model("gemv", "at::mm", reader).findings.at(0);
  EXPECT_THAT(first.fix, HasSubstr("once its forward pass reads no value"));
  EXPECT_THAT(first.diagnosis, HasSubstr("is_causal (masks.py:5)"));
  EXPECT_THAT(training_small_model("gemv", "at::mm", {main_at(1)}).findings.at(0).fix, Not(HasSubstr("once")));
}

TEST(Training, TheCompilerIsNotOfferedForRecurrentLayers) {
  EXPECT_THAT(training_small_model("cell", "at::native::_cudnn_rnn").findings,
              Each(Field(&Finding::kind, "capture_graph")));
}

TEST(HostFixes, ReplayingACompiledGraphIsNotCompiling) {
  const auto kinds_in = [](const std::string& function) {
    std::vector<std::string> kinds;
    for (const Finding& finding :
         after_doing({main_at(10), "torch/_inductor/compile_fx.py:9:" + function}, 5 * kMs).findings)
      kinds.emplace_back(finding.kind);
    return kinds;
  };
  EXPECT_THAT(kinds_in("compile_fx_inner"), ::testing::Contains("compile_once"));
  EXPECT_THAT(kinds_in("cudagraphify.<locals>.run"), Not(::testing::Contains("compile_once")));
}

TEST(HostFixes, SlowLinesThatDoDifferentThingsAreNotAllSaidToWait) {
  SimulatedPython python = training([&](SimulatedPython& host, int) {
    host.run({main_at(10)}, 6 * kMs, HostState::Lock);
    host.run({main_at(11)}, 4 * kMs);
  });
  EXPECT_THAT(judged(python).findings.at(0).diagnosis, HasSubstr("The host spends its time at"));
}

TEST(HostFixes, TheLineThatStartsATrainerIsNotSlowCode) {
  SimulatedPython python = training([&](SimulatedPython& host, int) {
    for (int hook = 0; hook < 8; ++hook)
      host.run({main_at(10), "lightning/trainer.py:9:Trainer.fit", "lightning/hooks.py:9:hook" + std::to_string(hook)},
               500 * kUs);
  });
  EXPECT_THAT(judged(python).findings, IsEmpty());
}

TEST(InputPipeline, TinyBatchesGetNoWorkersThoughManyAreInOneIteration) {
  SimulatedPython python;
  python.steps(10, [&](int) {
    for (int batch = 0; batch < 50; ++batch) {
      python.run(kOwnLoader, 300 * kUs);
      python.blocking_copy({main_at(11)}, model::OpKind::H2D, 1024, "at::native::copy_");
      python.launch({main_at(20)}, "gemm", 20 * kUs);
    }
    python.item({main_at(21)});
  });
  EXPECT_THAT(judged(python).findings, Not(Contains(Field(&Finding::kind, "loader_workers"))));
}

TEST(InputPipeline, PinningTakesTheHandOverOffTheLoop) {
  const Result result =
      after_doing(under(kWorkersLoader, {"torch/multiprocessing/reductions.py:9:rebuild_storage_fd"}), 2 * kMs);
  EXPECT_EQ(result.findings.at(0).kind, "loader_pin_memory");
  EXPECT_EQ(result.findings.at(0).safety, Safety::KeepsOrder);
}

std::vector<Finding> syncing_in(model::OpKind kind, const std::string& native,
                                const PythonFrames& frames = {main_at(2)}) {
  SimulatedPython python;
  python.steps(10, [&](int) {
    for (int batch = 0; batch < 4; ++batch) {
      python.launch({main_at(1)}, "gemm", kMs);
      python.blocking_copy(frames, kind, 4, native);
      python.run({main_at(3)}, kMs);
    }
    python.launch({main_at(4)}, "sum", 5 * kUs);
    python.item({main_at(5)});
  });
  return judged(python).findings;
}

TEST(HiddenSyncs, GetTheRewriteOfTheirOperator) {
  using model::OpKind;
  for (const auto& [kind, native, code] :
       {std::tuple(OpKind::H2D, "torch::utils::internal_new_from_data", "torch.full"),
        {OpKind::H2D, "torch::autograd::THPVariable_setitem", "fill_("},
        {OpKind::D2H, "at::native::masked_select_cuda", "torch.where(keep"},
        {OpKind::D2H, "at::native::is_nonzero", "torch.where(condition"},
        {OpKind::D2H, "at::native::repeat_interleave", "output_size"},
        {OpKind::D2H, "at::native::_linalg_check_errors", "inv_ex"}}) {
    EXPECT_THAT(syncing_in(kind, native),
                Contains(AllOf(Field(&Finding::cause, analysis::Cause::HostSync),
                               Field(&Finding::change, HasSubstr(code)), Field(&Finding::safety, Safety::Unchecked))))
        << native;
  }
}

TEST(HiddenSyncs, NoneIsRewrittenThatHasNoFixedSizeOrIsALibrarys) {
  const auto no_sync = Each(Field(&Finding::cause, Ne(analysis::Cause::HostSync)));
  EXPECT_THAT(syncing_in(model::OpKind::D2H, "at::native::nonzero_cuda"), no_sync);
  EXPECT_THAT(
      syncing_in(model::OpKind::D2H, "at::native::masked_select_cuda", {main_at(2), "timm/layers.py:1:forward"}),
      no_sync);
}

}  // namespace
}  // namespace whywait::testing
