#pragma once

namespace whywait::injector {

/// Takes the plain ranges and marks of the loaded modules, in a process that started without the recorder. Only where
/// NVTX_INJECTION64_PATH is unset.
void inject_nvtx_late();

}  // namespace whywait::injector
