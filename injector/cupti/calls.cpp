#include "injector/cupti/calls.hpp"

#include <cupti.h>

#include <atomic>
#include <utility>

#include "injector/cupti/devices.hpp"
#include "injector/cupti/graph_events.hpp"
#include "injector/cupti/graphs.hpp"
#include "injector/cupti/ordering.hpp"
#include "injector/events/thread_log.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/memory/ledger.hpp"
#include "injector/stacks/stacks.hpp"
#include "trace/cuda_errors.hpp"

namespace whywait::injector {
namespace {

/// Odd while calls are logged. A call whose callbacks were turned off halfway is recognised by its old value.
std::atomic<std::uint32_t> logging_epoch{0};
std::atomic<int> open_captures{0};
std::atomic<bool> gpu_faulted{false};
std::atomic<bool> graph_launched{false};
std::atomic<bool> border_wanted{false};
std::atomic<void (*)(const Api&, int)> after_each_call{nullptr};

constexpr int kLaunchCompletionEvent = 12;  // Not in headers before 12.3.

struct CallInProgress {
  CallEntry entry;
  std::uint32_t epoch = 0;
  ThreadLog* log = nullptr;  // While it is open.
  Instantiation* instantiation = nullptr;
  enum class Seen : std::uint8_t { Nothing, Given, Unreadable } seen = Seen::Nothing;

  bool is_open() const { return entry.api != nullptr && epoch == logging_epoch.load(std::memory_order_relaxed); }
};
thread_local CallInProgress own_call;

/// Otherwise the compiler asks the loader for the variable's address again at each use.
CallInProgress& call_of_this_thread() {
  CallInProgress* call = &own_call;
  asm("" : "+r"(call));
  return *call;
}

void inspect_launch_ex(const cuLaunchKernelEx_params& launch, CallEntry& entry) {
  if (launch.config == nullptr) return;
  entry.stack = stacks::sample_launch(launch.f, launch.config->hStream);
  for (unsigned at = 0; launch.config->attrs != nullptr && at < launch.config->numAttrs; ++at) {
    const CUlaunchAttribute& attribute = launch.config->attrs[at];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
        attribute.value.programmaticStreamSerializationAllowed != 0) {
      entry.flags |= trace::kProgrammatic;
    }
    // Both begin with the event that the kernel records.
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
        static_cast<int>(attribute.id) == kLaunchCompletionEvent)
      forget_record(attribute.value.programmaticEvent.event);
  }
}

/// A runtime call may make several copies, whose ranges add up.
[[gnu::hot]] void look_at_given(const Api& api, const CUpti_CallbackData& data, CallInProgress& call) {
  using Seen = CallInProgress::Seen;
  if (!ledger::looking()) call.entry.flags |= trace::kNotLookedAt;
  if ((call.entry.flags & (trace::kCaptured | trace::kNotLookedAt)) != 0 || call.seen == Seen::Unreadable) return;
  Given& given = call.log->given;
  if (call.seen == Seen::Nothing) given.bytes.clear();
  const bool readable = (!api.launches_kernel || call.entry.api == &api) &&
                        api.read_given(Parameters(data.functionParams), given) && !given.is_too_long();
  call.seen = readable ? Seen::Given : Seen::Unreadable;
  // The driver does not touch what a captured copy names, so no doubt about capture is allowed.
  if (readable && open_captures.load(std::memory_order_relaxed) == 0) take_fingerprint(api.copy, given);
}

[[gnu::noinline]] void note_border(std::uint32_t correlation) {
  if (border_wanted.exchange(false)) post(&Facts::borders, {correlation, is_logging_calls()});
}

/// What lasts beyond the call, and so matters whether or not calls are logged.
[[gnu::noinline]] void note_lasting_effects(const Api& api, const CUpti_CallbackData& data, int result,
                                            CallInProgress& call) {
  const Parameters parameters(data.functionParams);
  if (api.role == Role::Instantiate && call.instantiation != nullptr) {
    const std::unique_ptr<Instantiation> instantiation(std::exchange(call.instantiation, nullptr));
    if (result == 0) instantiation->finish(parameters.result(0), settings().options.buffers);
    if (instantiation->has_conditional_node() && !is_logging_calls()) {
      announce("early_loop",
               "A graph with a conditional node was instantiated while recording was off, so CUPTI records only one "
               "round of a `while` body for each launch. To see them all, record from before the instantiation.",
               Effect::Lasting);
    }
  }
  if (api.role == Role::Unload) forget_layouts();
  if (result != 0) return;
  if (api.role == Role::BeginCapture) ++open_captures;
  // It may have begun before the recorder came.
  if (api.role == Role::EndCapture && --open_captures < 0) ++open_captures;
  if (api.role == Role::UpdateGraph) note_graph_update(parameters[0]);
  if (api.role == Role::ExportEvent) note_shared_event(parameters.as<CUevent>(1));
  if (api.role == Role::ImportEvent) note_shared_event(Parameters(parameters.as<const void*>(0)).as<CUevent>(0));
  if (api.role == Role::CreateGreenContext) note_new_context();
  note_graph_events(api, parameters);
  if (api.allocating != nullptr && api.allocating->on_success != nullptr)
    api.allocating->on_success(parameters, call.is_open() ? call.entry.stack : stacks::capture());
}

}  // namespace

bool is_logging_calls() { return logging_epoch % 2 == 1; }

bool has_launched_graph() { return graph_launched; }

bool has_gpu_faulted() { return gpu_faulted; }

void log_calls(bool on) {
  if (on) forget_all_records();
  ledger::set_window_open(on);
  if (is_logging_calls() != on) ++logging_epoch;
  border_wanted = graph_launched.load();
  if (on) return;
  for (const auto& log : ThreadLog::all()) log->hide_call();
}

[[gnu::hot]] void on_call_enter(const Api& api, const CUpti_CallbackData& data) {
  CallInProgress& call = call_of_this_thread();
  const std::uint32_t epoch = logging_epoch.load(std::memory_order_relaxed);
  if (border_wanted.load(std::memory_order_relaxed) && !call.is_open()) [[unlikely]]
    note_border(data.correlationId);
  if (epoch % 2 == 0 && !api.always_watched()) return;
  if (epoch % 2 == 1 && !call.is_open() && api.logged) {
    call.entry = {.start = now(), .api = &api, .correlation = data.correlationId, .context = data.contextUid};
    call.epoch = epoch;
    call.seen = CallInProgress::Seen::Nothing;
    if (!api.launches_kernel) call.entry.stack = stacks::capture();
    call.log = &ThreadLog::mine();
    call.log->show_call(call.entry);
  }
  if (api.role == Role::Launch) {
    call.entry.stack =
        stacks::sample_launch(parameter_at<CUfunction>(data, 0), parameter_at<CUstream>(data, api.stream_offset));
  } else if (api.role == Role::LaunchEx) {
    inspect_launch_ex(*static_cast<const cuLaunchKernelEx_params*>(data.functionParams), call.entry);
  } else if (api.ordering == Ordering::EventSync || api.ordering == Ordering::StreamWaitEvent) {
    note_awaited_record(api, data, call.entry);
  } else if (api.role == Role::RecordOnContext) {
    forget_record(Parameters(data.functionParams).as<CUevent>(1));
  } else if (api.role == Role::LaunchGraph) {
    graph_launched = true;
    forget_events_of_graph(Parameters(data.functionParams)[0]);
  } else if (api.role == Role::LaunchUnnamedGraph) {
    graph_launched = true;
    forget_events_of_all_graphs();
  } else if (api.role == Role::Instantiate && call.instantiation == nullptr) {
    call.instantiation = new Instantiation;
  } else if (api.allocating != nullptr && api.allocating->on_enter != nullptr) {
    api.allocating->on_enter(Parameters(data.functionParams));
  }
}

[[gnu::hot]] void on_call_exit(const Api& api, const CUpti_CallbackData& data) {
  CallInProgress& call = call_of_this_thread();
  const int result = result_of(data);
  if (api.always_watched()) note_lasting_effects(api, data, result, call);
  if (!call.is_open()) return;
  if (api.read_given != nullptr && result == 0) look_at_given(api, data, call);
  if (api.ordering != Ordering::None && (result == 0 || result == trace::kNotReady)) {
    note_ordering(api, data, open_captures.load(std::memory_order_relaxed) > 0, call.entry);
  }
  if (api.role == Role::CreateStream && result == 0) note_priority_range();
  if (call.entry.api != &api || call.entry.correlation != data.correlationId) return;

  CallEntry& entry = call.entry;
  entry.result = result;
  if (trace::is_sticky_error(result)) gpu_faulted = true;
  if (entry.context == 0) entry.context = data.contextUid;  // This call created it.
  entry.end = now();
  ThreadLog& log = *call.log;
  log.hide_call();
  const bool has_given = call.seen == CallInProgress::Seen::Given && (entry.flags & trace::kNotLookedAt) == 0;
  if (has_given && ThreadLog::is_crowded()) entry.flags |= trace::kNotLookedAt;
  log.append(entry, has_given && (entry.flags & trace::kNotLookedAt) == 0 ? log.given.bytes : std::string_view());
  entry.api = nullptr;
  if (const auto action = after_each_call.load(std::memory_order_relaxed)) action(api, result);
}

void run_after_each_call(void (*action)(const Api&, int)) { after_each_call = action; }

void on_graph_node_created() {
  if (own_call.instantiation == nullptr && open_captures > 0) own_call.entry.flags |= trace::kCaptured;
}

void on_graph_node_cloned(CUgraph original_graph, CUgraphNode original, CUgraphNode clone) {
  if (own_call.instantiation != nullptr) own_call.instantiation->note_clone(original_graph, original, clone);
}

}  // namespace whywait::injector
