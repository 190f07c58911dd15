#pragma once

#include <cuda.h>

#include <cstdint>

namespace whywait::injector {

/// CUgraphEdgeData, which headers before 12.3 lack.
struct EdgeData {
  std::uint8_t from_port = 0;
  std::uint8_t to_port = 0;
  std::uint8_t type = 0;
  std::uint8_t reserved[5]{};
};

/// A driver function that fails harmlessly if the driver lacks it.
template <typename... Arguments>
struct DriverFunction {
  CUresult (*address)(Arguments...) = nullptr;

  bool operator()(Arguments... arguments) const { return address != nullptr && address(arguments...) == CUDA_SUCCESS; }
};

/// The queries that the recorder makes of the driver that loaded it. None changes anything or waits for the GPU.
struct Driver {
  Driver();

  int version = 0;
  DriverFunction<int*> device_count;
  DriverFunction<char*, int, CUdevice> device_name;
  DriverFunction<CUuuid*, CUdevice> device_uuid;
  DriverFunction<std::size_t*, CUdevice> device_memory;
  DriverFunction<char*, int, CUdevice> device_pci_address;
  DriverFunction<int*, CUdevice_attribute, CUdevice> device_attribute;
  DriverFunction<CUdevice*> current_device;
  DriverFunction<int*, int*> priority_range;
  DriverFunction<CUstream, CUcontext*> stream_context;
  DriverFunction<CUstream, CUstreamCaptureStatus*> capture_status;
  DriverFunction<CUgraph, CUgraphNode*, std::size_t*> graph_nodes;
  DriverFunction<CUgraph, CUgraphNode*, CUgraphNode*, std::size_t*> graph_edges;
  DriverFunction<CUgraph, CUgraphNode*, CUgraphNode*, EdgeData*, std::size_t*> graph_edges_with_data;
  DriverFunction<CUgraphNode, CUgraphNodeType*> node_type;
  DriverFunction<CUgraphNode, CUevent*> recorded_event;
  DriverFunction<CUgraphNode, CUgraph*> child_graph;
  DriverFunction<CUgraphNode, CUDA_KERNEL_NODE_PARAMS*> kernel_node;
  DriverFunction<CUgraphNode, CUDA_MEMCPY3D*> copy_node;
  DriverFunction<CUgraphNode, CUDA_MEMSET_NODE_PARAMS*> memset_node;
  DriverFunction<void*, CUpointer_attribute, CUdeviceptr> pointer_attribute;
  /// Unlike the above, it answers with zeros for memory that the driver does not know.
  DriverFunction<unsigned, CUpointer_attribute*, void**, CUdeviceptr> pointer_attributes;
  DriverFunction<CUdeviceptr*, std::size_t*, CUdeviceptr> address_range;
  /// A parameter's offset and size, from driver 550 on.
  using ParameterQuery = DriverFunction<void*, std::size_t, std::size_t*, std::size_t*>;
  ParameterQuery function_parameter, kernel_parameter;
};

const Driver& driver();

bool is_capturing(CUstream stream);

}  // namespace whywait::injector
