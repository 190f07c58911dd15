#include "analyzer/import/draft/names.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cctype>

#include "analyzer/model/communication.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {

model::OpKind kernel_kind_of(std::string_view demangled_name) {
  return model::communication_library(demangled_name).empty() ? model::OpKind::Compute : model::OpKind::Collective;
}

std::string_view plain_range_name(std::string_view name) {
  for (const std::string_view counter : {", seq = ", ", op_id = "}) name = name.substr(0, name.find(counter));
  const std::size_t last = name.find_last_not_of("0123456789");
  const bool numbered = last != std::string_view::npos && last > 0 && last + 1 < name.size() && name[last] == '#';
  if (!numbered) return name;
  return name.substr(0, last > 1 && name[last - 1] == ' ' ? last - 1 : last);
}

bool is_runtimes_domain(std::string_view domain) {
  constexpr std::string_view kDomains[] = {"TSL",   "NCCL",     "NVSHMEM",  "CCCL",  "CUB",   "cuBLAS",
                                           "cuDNN", "cuSPARSE", "cuSOLVER", "cuFFT", "cuFile"};
  return std::find(std::begin(kDomains), std::end(kDomains), domain) != std::end(kDomains);
}

bool is_runtimes_range(std::string_view name) {
  // XLA appends its own arguments between two number signs. The others are PyTorch's operators and collectives.
  const bool xla = (name.starts_with("Thunk") || name.starts_with("Xla")) && name.find(":#") != std::string_view::npos;
  return xla || name.starts_with("aten::") || name.starts_with("nccl:");
}

model::OverheadKind overhead_kind_of(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto has = [&](const char* word) { return lower.find(word) != std::string::npos; };
  if (has("command buffer full")) return model::OverheadKind::QueueFull;
  if (has("module loading") || has("function loading") || has("compiler")) return model::OverheadKind::ModuleLoad;
  return model::OverheadKind::Tracer;
}

std::string as_valid_utf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    rapidjson::MemoryStream bytes(text.data(), text.size());
    unsigned character = 0;
    const bool decoded = rapidjson::UTF8<>::Decode(bytes, &character);
    if (decoded) {
      valid.append(text.substr(0, bytes.Tell()));
    } else {
      valid += format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(decoded ? bytes.Tell() : 1);
  }
  return valid;
}

}  // namespace whywait::import
