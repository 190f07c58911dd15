#pragma once

/// A host may close descriptors that it did not open, and their numbers then go to its own files. So the recorder
/// marks those that it keeps, and looks for the mark before each use. All of this is safe in a signal handler.
namespace whywait::injector {

/// Returns `descriptor`.
int mark_as_own(int descriptor);
/// `descriptor` if it still has the mark, otherwise -1, on which every system call fails with EBADF.
int if_own(int descriptor);

}  // namespace whywait::injector
