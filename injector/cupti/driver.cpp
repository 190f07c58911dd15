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
  find(recorded_event, "cuGraphEventRecordNodeGetEvent");
  find(child_graph, "cuGraphChildGraphNodeGetGraph");
  find(kernel_node, "cuGraphKernelNodeGetParams_v2");
  find(copy_node, "cuGraphMemcpyNodeGetParams");
  find(memset_node, "cuGraphMemsetNodeGetParams");
  find(pointer_attribute, "cuPointerGetAttribute");
  find(pointer_attributes, "cuPointerGetAttributes");
  find(address_range, "cuMemGetAddressRange_v2");
  find(function_parameter, "cuFuncGetParamInfo");
  find(kernel_parameter, "cuKernelGetParamInfo");
}

const Driver& driver() { return immortal<Driver>(); }

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status{};
  return stream != nullptr && stream != CU_STREAM_LEGACY && driver().capture_status(stream, &status) &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace whywait::injector
