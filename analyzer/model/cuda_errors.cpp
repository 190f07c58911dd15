#include "analyzer/model/cuda_errors.hpp"

#include <algorithm>

#include "analyzer/model/text.hpp"
#include "trace/cuda_errors.hpp"

namespace whywait::model {
namespace {

constexpr ErrorCode kExpected[] = {
    0,
    4,    // The runtime is unloading, as static destructors find it.
    600,  // Not ready.
    704,  // Peer access is on already,
    705,  // or off.
    708,  // The context's flags were set by someone earlier.
    712,  // The memory is registered already.
    910,  // A graph cannot be updated, and is to be instantiated again.
};

// clang-format off
constexpr std::pair<ErrorCode, std::string_view> kErrorNames[] = {
    {1, "InvalidValue"}, {2, "MemoryAllocation"}, {3, "InitializationError"}, {9, "InvalidConfiguration"},
    {12, "InvalidPitchValue"}, {13, "InvalidSymbol"}, {21, "InvalidMemcpyDirection"}, {35, "InsufficientDriver"},
    {36, "CallRequiresNewerDriver"}, {46, "DevicesUnavailable"}, {52, "MissingConfiguration"},
    {65, "LaunchMaxDepthExceeded"}, {68, "SyncDepthExceeded"}, {69, "LaunchPendingCountExceeded"},
    {98, "InvalidDeviceFunction"}, {100, "NoDevice"}, {101, "InvalidDevice"}, {200, "InvalidKernelImage"},
    {201, "DeviceUninitialized"}, {209, "NoKernelImageForDevice"}, {214, "ECCUncorrectable"},
    {215, "UnsupportedLimit"}, {216, "DeviceAlreadyInUse"}, {217, "PeerAccessUnsupported"}, {218, "InvalidPtx"},
    {220, "NvlinkUncorrectable"}, {221, "JitCompilerNotFound"}, {222, "UnsupportedPtxVersion"}, {226, "Contained"},
    {300, "InvalidSource"}, {301, "FileNotFound"}, {304, "OperatingSystem"}, {400, "InvalidResourceHandle"},
    {401, "IllegalState"}, {500, "SymbolNotFound"}, {700, "IllegalAddress"}, {701, "LaunchOutOfResources"},
    {702, "LaunchTimeout"}, {709, "ContextIsDestroyed"}, {710, "Assert"}, {711, "TooManyPeers"},
    {713, "HostMemoryNotRegistered"}, {714, "HardwareStackError"}, {715, "IllegalInstruction"},
    {716, "MisalignedAddress"}, {717, "InvalidAddressSpace"}, {718, "InvalidPc"}, {719, "LaunchFailure"},
    {720, "CooperativeLaunchTooLarge"}, {721, "TensorMemoryLeak"}, {800, "NotPermitted"}, {801, "NotSupported"},
    {802, "SystemNotReady"}, {803, "SystemDriverMismatch"}, {804, "CompatNotSupportedOnDevice"},
    {810, "MpsClientTerminated"}, {811, "CdpNotSupported"}, {812, "CdpVersionMismatch"},
    {900, "StreamCaptureUnsupported"}, {901, "StreamCaptureInvalidated"}, {902, "StreamCaptureMerge"},
    {903, "StreamCaptureUnmatched"}, {904, "StreamCaptureUnjoined"}, {905, "StreamCaptureIsolation"},
    {906, "StreamCaptureImplicit"}, {907, "CapturedEvent"}, {908, "StreamCaptureWrongThread"}, {909, "Timeout"},
    {911, "ExternalDevice"}, {912, "InvalidClusterSize"}, {999, "Unknown"},
};
// clang-format on

}  // namespace

bool is_failure(ErrorCode code) { return std::ranges::find(kExpected, code) == std::end(kExpected); }

bool is_sticky(ErrorCode code) { return trace::is_sticky_error(code); }

std::string error_name(ErrorCode code) {
  for (const auto& [known, name] : kErrorNames) {
    if (known == code) return format("cudaError{}", name);
  }
  return format("CUDA error {}", code);
}

}  // namespace whywait::model
