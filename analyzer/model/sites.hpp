#pragma once

#include <string>
#include <vector>

#include "analyzer/model/strings.hpp"

namespace whywait::model {

/// An executable or shared library as it was when the trace was recorded.
struct Module {
  std::string path;
  std::string build_id;  // Hexadecimal; empty if it has none.
};

enum class FrameKind : std::uint8_t { Native, Python, Operator };

struct Frame {
  FrameKind kind = FrameKind::Native;
  Index module = kNone;      // Native frames only.
  std::uint64_t offset = 0;  // Of the return address, from the module's load bias.
  StringId function = 0;     // Empty until resolved.
  StringId file = 0;
  std::uint32_t line = 0;
  bool is_users = false;  // Once the symbols layer has run.
};

inline bool on_same_line(const Frame& a, const Frame& b) { return a.file == b.file && a.line == b.line; }

/// Innermost first. A resolved address gives one frame per inlined function.
using Stack = std::vector<Frame>;

/// The language in which a site's owner would write a change.
enum class Dialect : std::uint8_t { Cuda, Driver, PyTorch, CuPy, Jax, Numba, Triton, OtherPython };
inline constexpr std::size_t kDialects = 8;

constexpr bool is_python(Dialect dialect) { return dialect >= Dialect::PyTorch; }

/// The library that makes a call on the user's behalf. The framework that gives a site its dialect is none.
enum class Library : std::uint8_t {
  None,
  Cublas,
  Thrust,
  Math,  // NVIDIA's other libraries, which run on a stream that they are given.
  Nccl,
  ProcessGroup,  // PyTorch's, which runs NCCL on streams of its own.
  Mpi,
  SizedByData,  // An operator that has to read a result in order to size its output, such as nonzero.
  Other,
};

constexpr bool is_communication(Library library) { return library >= Library::Nccl && library <= Library::Mpi; }

/// Through what the user's code reaches CUDA, which decides what the user can change about the call.
struct Caller {
  Dialect dialect = Dialect::Cuda;
  Library library = Library::None;

  /// Whether the user's own C++ makes the call. A line of Python, or a library's function, may make several.
  bool is_direct() const { return !is_python(dialect) && library == Library::None; }
};

/// What a stack means to the user. Any frame may be empty.
struct Site {
  Frame user;     // The first frame in the user's own code.
  Frame library;  // The innermost frame in a library between the user and CUDA, such as Thrust or PyTorch.
  Frame outer;    // The user's next line outwards from `user`.
  Dialect dialect = Dialect::Cuda;
  Library made_by = Library::None;
  Index user_depth = kNone;  // Where `user` is in the stack. The frames before it are what that line called.
};

}  // namespace whywait::model
