#pragma once

namespace whywait::injector {

/// Redirects the imports by which the recorder learns of endings, allocations, sleeps, MPI calls and other profilers,
/// now and in modules that are loaded later. Throws std::system_error.
void keep_hooks_applied();

}  // namespace whywait::injector
