#include "analyzer/import/draft/values.hpp"

namespace whywait::import {

std::optional<int> positive_count(std::optional<std::int64_t> value) {
  if (!value || *value <= 0 || *value > (1 << 24)) return std::nullopt;
  return static_cast<int>(*value);
}

std::optional<int> rank_number(std::optional<std::int64_t> value) { return value == 0 ? 0 : positive_count(value); }

model::MemoryKind copy_memory(model::OpKind kind, model::MemoryKind source, model::MemoryKind destination) {
  using model::MemoryKind;
  if (kind == model::OpKind::H2D) return source;
  if (kind == model::OpKind::D2H) return destination;
  return source == MemoryKind::Managed || destination == MemoryKind::Managed ? MemoryKind::Managed : MemoryKind::Device;
}

std::uint32_t optional_id(std::int64_t value) {
  const auto id = static_cast<std::uint32_t>(value);
  return id == 0xffffffff ? 0 : id;
}

std::optional<int> stream_priority(std::optional<std::int64_t> value) {
  if (!value || *value < -1000 || *value > 1000) return std::nullopt;
  return static_cast<int>(*value);
}

std::optional<std::int64_t> unix_time(std::optional<std::int64_t> value) {
  return value > 0 && value < (std::int64_t{1} << 62) ? value : std::nullopt;
}

model::Time sampling_period(std::optional<std::int64_t> value) {
  constexpr model::Time kLongest = 10'000'000'000;
  return value && *value > 0 && *value <= kLongest ? *value : 0;
}

model::ErrorCode error_code(std::int64_t result) {
  constexpr model::ErrorCode kUnknownError = 999;
  return result >= 0 && result < kUnknownError ? static_cast<model::ErrorCode>(result) : kUnknownError;
}

}  // namespace whywait::import
