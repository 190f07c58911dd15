#pragma once

#include "analyzer/analysis/result/place.hpp"

namespace whywait::analysis {

/// Cut to a length that fits into a sentence.
std::string shortened(std::string text);

/// A kernel's name without return type, template arguments, parameters and most namespaces.
std::string short_kernel_name(std::string_view name);
/// "pack", "4.00 MiB upload".
std::string op_name(const model::Process& process, OpId op);
/// What `whywait explain` takes: "op17".
std::string op_id(OpId op);
/// "stream 13", "stream 7 (default)", "stream 14 (halo)".
std::string stream_label(const model::Process& process, StreamId stream);
std::string thread_label(const model::Process& process, ThreadId thread);
/// "halo.cu:61", or the function and module.
std::string frame_label(const model::Process& process, const model::Frame& frame);
/// That of the user's frame; empty if the call has no usable stack.
std::string source_label(const model::Process& process, CallId call);
/// The innermost range of the thread that holds all of `when`; empty if there is none.
std::string enclosing_range(const model::Process& process, ThreadId thread, Interval when);
/// Without an API, and without a label if the stack is none.
Place place_of_stack(const model::Process& process, Index stack);
/// `op` is one that the call issued, if any: it names a place that has no stack.
Place place_of(const model::Process& process, CallId call, OpId op = kNone);
/// "pack (halo.cu:61)", or with its stream where there is no source line.
std::string describe_op(const model::Process& process, OpId op);
/// "cudaFree (halo.cu:70)".
std::string describe_call(const model::Process& process, CallId call);

}  // namespace whywait::analysis
