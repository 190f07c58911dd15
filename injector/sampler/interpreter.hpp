#pragma once

#include <optional>
#include <vector>

#include "injector/sampler/memory_reader.hpp"
#include "injector/stacks/python.hpp"

namespace whywait::injector::sampler {

/// Where the process's Python is, which stays true for as long as the process lives.
struct PythonImage {
  stacks::PythonLayout layout;
  Address runtime = 0;
  Address code_type = 0;
  Address string_type = 0;

  /// Nothing if there is none, or its layout is unknown. It asks the loader, so it is not for the sampler's thread.
  static std::optional<PythonImage> find();
};

struct PythonThread {
  std::uint32_t tid = 0;
  Address state = 0;    // Its PyThreadState,
  Address pthread = 0;  // which is no longer its own once that names another pthread.
};

/// The main interpreter's threads, GIL and collector, read from copies. It may start and end at any time.
class Interpreter {
 public:
  Interpreter(const PythonImage& image, const MemoryReader& memory);

  /// Oldest first. It also finds the interpreter anew, for the functions below.
  void list_threads(std::vector<PythonThread>& threads);

  bool is_in_gil(Address futex) const;
  /// The state of the thread that holds the GIL or, between two holders, held it last.
  struct Holder {
    Address state = 0;
    bool holds = false;
  };
  Holder gil_holder() const;
  bool is_collecting() const;

 private:
  const MemoryReader& memory_;
  Address runtime_;
  stacks::PythonLayout objects_;
  stacks::RuntimeLayout layout_;
  std::size_t pthread_tid_;  // Where libc keeps a thread's tid.
  Address interpreter_ = 0;
  Address gil_ = 0;
};

}  // namespace whywait::injector::sampler
