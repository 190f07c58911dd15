#pragma once

#include <cupti_callbacks.h>

#include "injector/cupti/apis.hpp"

/// Times the host's CUDA calls from CUPTI's callbacks, on the thread that makes them. Unlike API activity records,
/// these also yield a call's stack and stream, and the calls that never return.
namespace whywait::injector {

inline int result_of(const CUpti_CallbackData& data) {
  return data.functionReturnValue == nullptr ? 0 : *static_cast<const int*>(data.functionReturnValue);
}

/// Calls are logged only while this is on. Turning it either way forgets the calls in progress.
void log_calls(bool on);
bool is_logging_calls();
/// From then on, the trace is told which call is the first on either side of a window's edge.
bool has_launched_graph();
/// Whether a call has reported a fault, after which the work in flight never ends.
bool has_gpu_faulted();

void on_call_enter(const Api& api, const CUpti_CallbackData& data);
void on_call_exit(const Api& api, const CUpti_CallbackData& data);

/// Has each thread run `action` as it leaves a call, where it holds none of the driver's locks. Safe in a signal
/// handler.
void run_after_each_call(void (*action)(const Api&, int result));

/// Both happen inside a call, on its thread.
void on_graph_node_created();
void on_graph_node_cloned(CUgraph original_graph, CUgraphNode original, CUgraphNode clone);

}  // namespace whywait::injector
