#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {
namespace {

struct CauseWords {
  std::string_view key, meaning;
};

constexpr EnumArray<Cause, CauseWords, kCauses> kCauseWords{{{
    {"host_sync", "a thread in a sync"},
    {"pageable_copy", "a copy of pageable memory"},
    {"allocation", "an allocation or free"},
    {"module_load", "a module to load"},
    {"queue_full", "room in the launch queue"},
    {"driver_lock", "another thread's call"},
    {"launch_overhead", "launches to be issued"},
    {"small_copies", "tiny copies to be issued"},
    {"host_work", "work outside CUDA"},
    {"stream_order", "earlier work of its stream"},
    {"event_wait", "an event or graph edge"},
    {"default_stream", "the legacy default stream"},
    {"shared_channel", "a shared hardware queue"},
    {"copy_engine", "its copy engine"},
    {"sm_capacity", "free SMs"},
    {"context_switch", "another context"},
    {"dispatch", "normal dispatch"},
    {"tracer", "the tracer's own work"},
    {"host_callback", "a host callback"},
    {"page_faults", "managed memory to move"},
    {"unknown", "something not in the trace"},
    {"copying", "a copy in its stream"},
    {"collective", "a collective in its stream"},
    {"redundant_copy", "a copy of what the GPU already had"},
    {"interference", "work slowed by its neighbour"},
}}};

}  // namespace

std::string_view cause_key(Cause cause) { return kCauseWords[cause].key; }

std::string_view cause_meaning(Cause cause) { return kCauseWords[cause].meaning; }

std::optional<Cause> cause_from_key(std::string_view key) {
  for (const Cause cause : kAllCauses) {
    if (cause_key(cause) == key) return cause;
  }
  return std::nullopt;
}

}  // namespace whywait::analysis
