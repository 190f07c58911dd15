#include "injector/cupti/driver.hpp"

#include <dlfcn.h>

#include "injector/host/guest.hpp"

namespace whywait::injector {

Driver::Driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  const auto find = [&](auto& function, const char* name) {
    function.address = reinterpret_cast<decltype(function.address)>(dlsym(library, name));
  };
  DriverFunction<int*> get_version;
  find(get_version, "cuDriverGetVersion");
  get_version(&version);
  find(device_count, "cuDeviceGetCount");
  find(device_name, "cuDeviceGetName");
  find(device_uuid, "cuDeviceGetUuid_v2");
  find(device_memory, "cuDeviceTotalMem_v2");
  find(device_pci_address, "cuDeviceGetPCIBusId");
  find(device_attribute, "cuDeviceGetAttribute");
  find(current_device, "cuCtxGetDevice");
  find(priority_range, "cuCtxGetStreamPriorityRange");
  find(stream_context, "cuStreamGetCtx");
  find(capture_status, "cuStreamIsCapturing");
  find(graph_nodes, "cuGraphGetNodes");
  find(graph_edges, "cuGraphGetEdges");
  find(graph_edges_with_data, "cuGraphGetEdges_v2");
  find(node_type, "cuGraphNodeGetType");
}

const Driver& driver() { return immortal<Driver>(); }

}  // namespace whywait::injector
