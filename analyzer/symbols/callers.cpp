#include "analyzer/symbols/callers.hpp"

#include "analyzer/model/words.hpp"
#include "analyzer/symbols/names.hpp"

namespace whywait::symbols {
namespace {

using model::Caller;
using model::Dialect;
using model::Frame;
using model::FrameKind;
using model::Library;

std::optional<Dialect> dialect_of_framework(Owner owner) {
  switch (owner) {
    case Owner::PyTorch: return Dialect::PyTorch;
    case Owner::CuPy: return Dialect::CuPy;
    case Owner::Jax: return Dialect::Jax;
    case Owner::Numba: return Dialect::Numba;
    case Owner::Triton: return Dialect::Triton;
    default: return std::nullopt;
  }
}

class CallerFinder {
 public:
  CallerFinder(const model::Process& process, const model::Stack& stack, std::span<const Owner> inner)
      : process_(process), stack_(stack), inner_(inner) {}

  Caller find() const {
    Caller caller{dialect()};
    for (std::size_t at = inner_.size(); at-- > 0;) {
      const Library library = inner_[at] < Owner::Library ? Library::None : library_of(at, caller.dialect);
      // What the user called decides, except that nothing makes MPI's or NCCL's calls the user's.
      const bool decides =
          caller.library == Library::None || (is_communication(library) && !is_communication(caller.library));
      if (library != Library::None && decides) caller.library = library;
    }
    return caller;
  }

 private:
  Dialect dialect() const {
    const Frame* user = inner_.size() < stack_.size() ? &stack_[inner_.size()] : nullptr;
    const bool profiled = process_.identity.source == model::Source::Kineto;
    if (user != nullptr && user->kind == FrameKind::Native && !profiled) {
      // A nameless frame may be statically linked cudart.
      const bool calls_driver = !inner_.empty() && inner_.back() == Owner::Driver && user->function != 0;
      return calls_driver ? Dialect::Driver : Dialect::Cuda;
    }
    for (std::size_t at = inner_.size(); at-- > 0;) {
      if (const auto framework = dialect_of_framework(inner_[at])) return *framework;
    }
    // torch.profiler records nothing but PyTorch, whichever frames it happened to keep.
    if (profiled) return Dialect::PyTorch;
    if (!has_python()) return Dialect::Cuda;
    // A binding passes the user's own calls on under their C names.
    for (std::size_t at = 0; at < inner_.size(); ++at) {
      if (inner_[at] >= Owner::Library && !in_binding(stack_[at])) return Dialect::OtherPython;
    }
    return Dialect::Cuda;
  }

  bool has_python() const {
    return std::any_of(stack_.begin(), stack_.end(),
                       [](const Frame& frame) { return frame.kind == FrameKind::Python; });
  }

  bool in_binding(const Frame& frame) const {
    const std::string& path =
        frame.module < process_.modules.size() ? process_.modules[frame.module].path : process_.strings[frame.file];
    return starts_with_any(within_site_packages(path), "cuda/ pycuda/ cffi/ _cffi_backend");
  }

  Library library_of(std::size_t at, Dialect dialect) const {
    const Frame& frame = stack_[at];
    const std::string name = bare_name(process_.strings[frame.function]);
    const std::string_view module =
        frame.module < process_.modules.size() ? file_name(process_.modules[frame.module].path) : "";
    if (inner_[at] == Owner::Communication) {
      if (starts_with_any(name, "c10d:: nccl: record_param_comms")) return Library::ProcessGroup;
      return starts_with_any(name, "nccl pnccl") || module.starts_with("libnccl") ? Library::Nccl : Library::Mpi;
    }
    // A framework gives the libraries under it their streams and memory, so its own calls control them.
    if (is_python(dialect)) {
      const bool sizes = dialect_of_framework(inner_[at]) &&
                         contains_any(name, "nonzero masked_select unique bincount repeat_interleave");
      return sizes ? Library::SizedByData : Library::None;
    }
    // These only pass a call on: a smart pointer's deleter, a thread's function.
    if (starts_with_any(name, "std:: __gnu_cxx::") || in_binding(frame)) return Library::None;
    if (name.starts_with("cublas") || module.starts_with("libcublas")) return Library::Cublas;
    if (name.starts_with("thrust::")) return Library::Thrust;
    const bool takes_a_stream =
        starts_with_any(name, "cub:: cutlass:: cudnn cufft curand cusolver cusparse cutensor") ||
        starts_with_any(module, "libcudnn libcufft libcurand libcusolver libcusparse libcutensor libnpp libnvinfer");
    return takes_a_stream ? Library::Math : Library::Other;
  }

  const model::Process& process_;
  const model::Stack& stack_;
  std::span<const Owner> inner_;
};

}  // namespace

Caller find_caller(const model::Process& process, const model::Stack& stack, std::span<const Owner> inner) {
  return CallerFinder(process, stack, inner).find();
}

}  // namespace whywait::symbols
