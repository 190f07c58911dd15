#include <algorithm>
#include <atomic>
#include <optional>
#include <set>

#include "injector/cupti/driver.hpp"
#include "injector/host/guest.hpp"
#include "injector/memory/given.hpp"

namespace whywait::injector {
namespace {

constexpr std::size_t kMostLayoutsPerThread = 1 << 16;

std::atomic<std::uint64_t> unloads{0};

/// The driver answers "invalid value" past the last parameter.
std::optional<Layout> ask_layout(const Driver::ParameterQuery& query, void* kernel) {
  Layout layout;
  while (query.address != nullptr) {
    std::size_t offset = 0, size = 0;
    const CUresult result = query.address(kernel, layout.parameters.size(), &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE) return layout;
    if (result != CUDA_SUCCESS || offset < layout.bytes() || offset + size > Given::kMostBytes) break;
    layout.parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
  }
  return std::nullopt;
}

/// A launch may name a function of one context, or a kernel of any.
const Layout* find_layout(void* kernel) {
  std::optional<Layout> layout = ask_layout(driver().function_parameter, kernel);
  if (!layout) layout = ask_layout(driver().kernel_parameter, kernel);
  if (!layout) return nullptr;
  struct Layouts : std::set<Layout> {};
  const std::lock_guard lock(shared_mutex());
  return &*immortal<Layouts>().insert(std::move(*layout)).first;
}

const Layout* layout_of(void* kernel, Given& given) {
  const std::uint64_t now = unloads.load(std::memory_order_acquire);
  if (given.unloads != now || given.layouts.size() > kMostLayoutsPerThread) given.layouts.clear();
  given.unloads = now;
  const std::uint64_t key = stacks::mix(0, reinterpret_cast<std::uintptr_t>(kernel));
  if (const Layout* const* known = given.layouts.find(key)) return *known;
  const Layout* layout = find_layout(kernel);
  return given.layouts[key] = layout;
}

/// The buffer that `extra` names. It may end inside the last parameter: NCCL passes only the used part of its one.
std::string_view packed_arguments(void** extra, const Layout& layout) {
  const char* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const char*>(extra[1]);
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr) {
      size = *static_cast<const std::size_t*>(extra[1]);
    } else {
      return {};
    }
  }
  if (buffer == nullptr || size <= layout.parameters.back().offset) return {};
  return {buffer, std::min<std::size_t>(size, layout.bytes())};
}

}  // namespace

[[gnu::hot]] bool read_arguments(CUfunction kernel, void** arguments, void** extra, Given& given) {
  const GivenHeader header{layout_of(kernel, given), reinterpret_cast<std::uintptr_t>(kernel)};
  if (header.layout == nullptr) return false;
  const auto& parameters = header.layout->parameters;
  const bool is_packed = arguments == nullptr && !parameters.empty();
  const std::string_view packed = is_packed ? packed_arguments(extra, *header.layout) : std::string_view();
  if (is_packed && packed.empty()) return false;
  given.bytes.resize(sizeof header + header.layout->bytes());
  char* place = given.bytes.data();
  std::memcpy(place, &header, sizeof header);
  place += sizeof header;
  if (is_packed) {
    std::fill(place + packed.copy(place, packed.size()), place + header.layout->bytes(), 0);
    return true;
  }
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (arguments[at] == nullptr) return false;
    std::memcpy(place + parameters[at].offset, arguments[at], parameters[at].size);
  }
  return true;
}

void forget_layouts() { ++unloads; }

}  // namespace whywait::injector
