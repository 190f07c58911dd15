#pragma once

namespace whywait::injector {

/// Whether the executable holds GPU code, or was linked with CUDA's driver or runtime.
bool executable_uses_cuda();

}  // namespace whywait::injector
