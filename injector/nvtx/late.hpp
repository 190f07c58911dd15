#pragma once

namespace whywait::injector {

/// Takes the plain ranges and marks of the loaded modules, in a process that started without the recorder. Does nothing
/// if NVTX_INJECTION64_PATH names a tool.
void inject_nvtx_late();

}  // namespace whywait::injector
