#include "analyzer/analysis/result/verdict.hpp"

namespace whywait::analysis {
namespace {

struct BoundWords {
  std::string_view key, title, meaning;
};

constexpr EnumArray<Bound, BoundWords, kPathParts + 1> kBoundWords{{{
    {"sms", "kernels", "with memsets and device copies"},
    {"link", "copies", "to and from the GPU"},
    {"launches", "launches", "issuing and starting work"},
    {"host_work", "host work", "other code, while no kernel runs"},
    {"collectives", "collectives", "with waits for other ranks"},
    {"waits", "waits", "syncs, allocations, shared queues"},
    {"page_faults", "page faults", "managed memory moving on demand"},
    {"unknown", "unseen work", "what the trace does not show"},
    {"tracer", "tracing", "its own cost, gone when untraced"},
    {"failed", "", ""},
}}};

}  // namespace

std::string_view bound_key(Bound bound) { return kBoundWords[bound].key; }

std::optional<Bound> bound_from_key(std::string_view key) {
  for (std::size_t row = 0; row < kBoundWords.values.size(); ++row) {
    if (kBoundWords.values[row].key == key) return static_cast<Bound>(row);
  }
  return std::nullopt;
}

std::string_view path_title(Bound bound) { return kBoundWords[bound].title; }

std::string_view path_meaning(Bound bound) { return kBoundWords[bound].meaning; }

}  // namespace whywait::analysis
