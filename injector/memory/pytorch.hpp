#pragma once

namespace whywait::injector {

/// Enters the blocks of PyTorch's caching allocator in the ledger, once its library is loaded. It is nearly free if no
/// module is new, and may wait for a dlopen in progress. For one thread at a time.
void watch_pytorch_blocks();

}  // namespace whywait::injector
