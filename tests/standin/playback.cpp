#include <cstring>
#include <fstream>
#include <vector>

#include "tests/standin/core.hpp"

namespace standin {
namespace {

void play_callback(std::istream& file, CUpti_ApiCallbackSite site) {
  static const std::uint64_t kNoParameters[32]{};
  std::string name;
  int result = 0;
  CUpti_CallbackData data{.callbackSite = site, .functionParams = kNoParameters, .functionReturnValue = &result};
  file >> name >> data.correlationId >> data.contextUid >> result;
  call_back(callback_named(name), &data);
}

void play_record(std::istream& file) {
  static auto& names = *new std::vector<char*>;
  std::string digits;
  std::string name;
  file >> digits >> name;
  alignas(8) std::uint8_t bytes[512]{};
  for (std::size_t at = 0; at < digits.size() / 2; ++at) bytes[at] = std::stoi(digits.substr(at * 2, 2), nullptr, 16);
  auto* kernel = reinterpret_cast<CUpti_ActivityKernel9*>(bytes);
  if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) kernel->name = names.emplace_back(strdup(name.c_str()));
  if (kernel->kind == CUPTI_ACTIVITY_KIND_OVERHEAD) std::memset(bytes + 48, 0, 8);  // A pointer for the client to free.
  emit(bytes, digits.size() / 2);
}

}  // namespace
}  // namespace standin

void standin_play(const char* path) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (word == "enter") standin::play_callback(file, CUPTI_API_ENTER);
    if (word == "exit") standin::play_callback(file, CUPTI_API_EXIT);
    if (word == "record") standin::play_record(file);
    std::getline(file, word);
  }
}
