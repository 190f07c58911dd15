#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <vector>

#include "tests/standin/core.hpp"

namespace standin {
namespace {

using Bytes = std::array<std::uint64_t, 64>;

/// The capture has no parameters, but its records tell the stream and event of each call. Their numbers serve as
/// handles.
struct Handles {
  std::uint64_t stream = 0;
  std::uint64_t event = 0;
};

Bytes from_hexadecimal(const std::string& digits) {
  Bytes bytes{};
  for (std::size_t at = 0; at < digits.size() / 2; ++at) {
    reinterpret_cast<std::uint8_t*>(bytes.data())[at] = std::stoi(digits.substr(at * 2, 2), nullptr, 16);
  }
  return bytes;
}

template <typename Record>
Record record_in(const Bytes& bytes) {
  Record record;
  std::memcpy(&record, bytes.data(), sizeof record);
  return record;
}

std::map<std::uint32_t, Handles> read_handles(std::ifstream file) {
  std::map<std::uint32_t, Handles> handles;
  for (std::string word; file >> word; std::getline(file, word)) {
    if (word != "record" || !(file >> word)) continue;
    const auto event = record_in<CUpti_ActivityCudaEvent>(from_hexadecimal(word));
    const auto sync = record_in<CUpti_ActivitySynchronization>(from_hexadecimal(word));
    if (event.kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT) handles[event.correlationId] = {event.streamId, event.eventId};
    if (sync.kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION)
      handles[sync.correlationId] = {sync.streamId, sync.cudaEventId};
  }
  return handles;
}

void play_callback(std::istream& file, CUpti_ApiCallbackSite site, std::map<std::uint32_t, Handles>& handles) {
  Bytes parameters{};
  std::string name;
  int result = 0;
  CUpti_CallbackData data{.callbackSite = site, .functionParams = &parameters, .functionReturnValue = &result};
  file >> name >> data.correlationId >> data.contextUid >> result;
  const auto [stream, event] = handles[data.correlationId];
  if (name.starts_with("cuEvent")) parameters = {event, stream};
  if (name.starts_with("cuStream")) parameters = {stream, event};
  call_back(callback_named(name), &data);
}

void play_record(std::istream& file) {
  static auto& names = *new std::vector<char*>;
  std::string digits;
  std::string name;
  file >> digits >> name;
  Bytes bytes = from_hexadecimal(digits);
  // The captured pointers mean nothing here: a kernel's name, and an overhead's details for the client to free.
  const auto kind = record_in<CUpti_Activity>(bytes).kind;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    bytes[offsetof(CUpti_ActivityKernel9, name) / 8] =
        reinterpret_cast<std::uintptr_t>(names.emplace_back(strdup(name.c_str())));
  }
  if (kind == CUPTI_ACTIVITY_KIND_OVERHEAD) bytes[6] = 0;
  emit(bytes.data(), digits.size() / 2);
}

}  // namespace
}  // namespace standin

void standin_play(const char* path) {
  auto handles = standin::read_handles(std::ifstream(path));
  std::ifstream file(path);
  for (std::string word; file >> word; std::getline(file, word)) {
    if (word == "enter") standin::play_callback(file, CUPTI_API_ENTER, handles);
    if (word == "exit") standin::play_callback(file, CUPTI_API_EXIT, handles);
    if (word == "record") standin::play_record(file);
  }
}
