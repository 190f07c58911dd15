#include "injector/cupti/devices.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "injector/cupti/driver.hpp"
#include "injector/events/facts.hpp"
#include "injector/host/environment.hpp"
#include "trace/processes.hpp"

namespace whywait::injector {
namespace {

struct GreatestPriorities : std::map<int, int> {};

std::string uuid_text(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int at = 0; at < 16; ++at) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", static_cast<unsigned char>(uuid.bytes[at]));
    if (at == 0 || at == 4 || at == 6 || at == 8 || at == 10) text += '-';
    text += digits;
  }
  return text;
}

/// An idle link slows down to save power, so the current speed says little. The lesser of both ends' limits does.
void read_link(DeviceProperties& device) {
  std::string address = device.pci_address;
  for (char& letter : address) letter = letter >= 'A' && letter <= 'F' ? letter - 'A' + 'a' : letter;
  const auto least = [&](const char* file) {
    const auto read = [&](const char* end) {
      return std::strtol(trace::read_small_file("/sys/bus/pci/devices/" + address + end + file).c_str(), nullptr, 10);
    };
    const long own = read("/");
    const long slot = read("/../");
    return slot > 0 ? std::min(own, slot) : own;
  };
  constexpr long kGigatransfers[] = {2, 5, 8, 16, 32, 64};
  const auto* speed = std::find(std::begin(kGigatransfers), std::end(kGigatransfers), least("max_link_speed"));
  if (speed != std::end(kGigatransfers)) device.pcie_generation = speed - std::begin(kGigatransfers) + 1;
  if (const long width = least("max_link_width"); width > 0 && width <= 32) device.pcie_width = width;
}

DeviceProperties describe_device(CUdevice id) {
  DeviceProperties device{.id = id};
  char text[256]{};
  if (driver().device_name(text, sizeof text - 1, id)) device.name = text;
  if (driver().device_pci_address(text, sizeof text - 1, id)) device.pci_address = text;
  if (CUuuid uuid{}; driver().device_uuid(&uuid, id)) device.uuid = uuid_text(uuid);
  if (std::size_t bytes = 0; driver().device_memory(&bytes, id)) device.memory_bytes = bytes;
  const auto attribute = [&](CUdevice_attribute which) -> std::optional<std::int64_t> {
    int value = 0;
    if (!driver().device_attribute(&value, which, id)) return std::nullopt;
    return value;
  };
  device.compute_major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  device.compute_minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device.copy_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  device.concurrent_kernels = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS);
  device.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device.max_threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  device.max_blocks_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  device.registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  device.shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  if (!device.pci_address.empty()) read_link(device);
  return device;
}

}  // namespace

void note_priority_range() {
  CUdevice device = 0;
  int least = 0;
  int greatest = 0;
  if (!driver().current_device(&device) || !driver().priority_range(&least, &greatest)) return;
  auto& priorities = immortal<GreatestPriorities>();
  const std::lock_guard lock(shared_mutex());
  priorities[device] = greatest;
}

DeviceSurvey::DeviceSurvey() {
  const std::string cache = variable("XDG_CACHE_HOME");
  probe_directory_ = (cache.empty() ? variable("HOME") + "/.cache" : cache) + "/whywait";
}

void DeviceSurvey::update() {
  const auto priorities = [] {
    const auto& shared = immortal<GreatestPriorities>();
    const std::lock_guard lock(shared_mutex());
    return shared;
  }();
  int count = 0;
  if (priorities_known_ == static_cast<int>(priorities.size()) || !driver().device_count(&count)) return;
  priorities_known_ = static_cast<int>(priorities.size());
  for (int id = 0; id < count; ++id) {
    DeviceProperties device = describe_device(id);
    if (priorities.contains(id)) device.greatest_priority = priorities.at(id);
    device.probe = trace::read_small_file(probe_directory_ + "/probe-" + device.uuid + ".json");
    post(&Facts::devices, std::move(device));
  }
}

}  // namespace whywait::injector
