#include "analyzer/symbols/owners.hpp"

#include <algorithm>
#include <cctype>

#include "analyzer/model/words.hpp"
#include "analyzer/symbols/names.hpp"

namespace whywait::symbols {
namespace {

/// cudaMalloc or ncclSend, but not cuda_step or curve.
bool is_api_of(std::string_view function, std::string_view prefixes) {
  return any_word(prefixes, [&](std::string_view prefix) {
    return function.size() > prefix.size() && function.starts_with(prefix) &&
           std::isupper(static_cast<unsigned char>(function[prefix.size()])) != 0;
  });
}

/// Triton builds them in its cache, each in a directory that is named by a hash.
bool is_tritons_module(std::string_view path) {
  constexpr std::size_t kShortestHash = 32;
  const std::string_view name = file_name(path), directory = file_name(path.substr(0, path.rfind('/')));
  return name.starts_with("__triton_launcher") ||
         (name.starts_with("cuda_utils.") && directory.size() >= kShortestHash);
}

Owner owner_of_source_file(std::string_view file) {
  if (file.ends_with(".stub.c") || contains_any(file, "/include/crt/") ||
      is_one_of(file_name(file), "cuda_runtime.h cuda_runtime_api.h")) {
    return Owner::Runtime;
  }
  if (const std::string_view installed = within_site_packages(file); !installed.empty()) {
    return owner_of_package(top_package(installed));
  }
  if (file.starts_with("/usr/include/") ||
      contains_any(file, "/include/c++/ /lib/gcc/ -linux/include/ /include/cuda/std/")) {
    return Owner::Library;
  }
  // Wherever they are installed. A program may itself sit in a directory with such a name.
  const bool is_header = !is_one_of(file.substr(file.rfind('.') + 1), "c cc cpp cxx cu");
  return is_header && contains_any(file, "/thrust/ /cub/ /cccl/ /libcudacxx/") ? Owner::Library : Owner::User;
}

}  // namespace

std::string_view top_package(std::string_view path) { return path.substr(0, path.find_first_of("/.")); }

Owner owner_of_package(std::string_view package) {
  if (package == "torch") return Owner::PyTorch;
  if (package == "triton") return Owner::Triton;
  if (is_one_of(package, "jax jaxlib jax_plugins") || package.starts_with("jax_cuda")) return Owner::Jax;
  if (is_one_of(package, "numba numba_cuda")) return Owner::Numba;
  return is_one_of(package, "cupy cupyx cupy_backends") ? Owner::CuPy : Owner::Library;
}

bool is_compilers_output(std::string_view path) {
  if (contains_any(path, "/torchinductor_ /torch_compile_cache/ <eval_with_key>")) return true;
  // Inductor names each file by a hash, in whichever directory it is told to use.
  constexpr std::size_t kHashedName = 52;
  const std::string_view name = file_name(path);
  return name.starts_with('c') && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == kHashedName &&
         name[kHashedName] == '.';
}

std::string_view within_site_packages(std::string_view path) {
  for (const std::string_view directory : {"site-packages/", "dist-packages/"}) {
    const std::size_t at = path.rfind(directory);
    if (at != std::string_view::npos) return path.substr(at + directory.size());
  }
  return {};
}

Owner owner_of_module(std::string_view path) {
  const std::string_view name = file_name(path);
  // Wheels rename their copies: libcudart-d0da41ae.so.11.0.
  const std::string_view stem = name.substr(0, name.find_first_of(".-"));
  if (is_one_of(stem, "libcuda libcupti libwhywait libnvidia")) return Owner::Driver;
  // Nsight Systems' own libraries, and what is no file, such as [vdso].
  if (starts_with_any(name, "libToolsInjection libnvperf_ libLinuxKeyboardInterceptor [")) return Owner::System;
  if (stem == "libcudart") return Owner::Runtime;
  if (is_one_of(stem, "libmpi libmpich libmpifort libmpicxx libnccl libucp libuct libucs libucm libucc libfabric") ||
      starts_with_any(name, "libmpi_ libopen-pal libuct_ libucm_ libucc_ libnvshmem mca_ libmca_")) {
    return Owner::Communication;
  }
  if (is_one_of(stem, "libc libpthread libdl libstdc++ libgcc_s libffi libgomp libomp libiomp5 libnvomp libjvm") ||
      is_one_of(stem, "python python3 libpython3") || name.starts_with("ld-linux") ||
      contains_any(path, "/lib-dynload/")) {
    return Owner::System;
  }
  if (is_one_of(stem, "libtorch libtorch_cpu libtorch_cuda libtorch_cuda_linalg libtorch_python libc10 libc10_cuda")) {
    return Owner::PyTorch;
  }
  if (const std::string_view installed = within_site_packages(path); !installed.empty()) {
    return owner_of_package(top_package(installed));
  }
  if (is_tritons_module(path)) return Owner::Triton;
  if (is_compilers_output(path)) return Owner::PyTorch;
  const bool is_library =
      starts_with_any(name,
                      "libcublas libcudnn libcufft libcurand libcusolver libcusparse libcutensor libcufile libnpp "
                      "libnvrtc libnvJitLink libnvjpeg libnvinfer libacchost libaccdevice libacccuda libcudafor "
                      "libomptarget libkokkos") ||
      (name.starts_with("lib") &&
       starts_with_any(path, "/usr/lib/ /usr/lib64/ /lib/ /lib64/ /usr/local/cuda /opt/nvidia/"));
  return is_library ? Owner::Library : Owner::User;
}

bool is_installed_library(std::string_view path) {
  return file_name(path).starts_with("lib") &&
         (starts_with_any(path, "/opt/ /usr/local/ /nix/store/") ||
          contains_any(path, "/spack/ /easybuild/ /envs/ /miniforge /miniconda /anaconda"));
}

Owner owner_of_entry_point(std::string_view function, bool has_line) {
  // The APIs have C linkage, so a name with parameters is someone else's.
  if (function.find('(') != std::string_view::npos) return Owner::User;
  // NCCL and MPI are often built with -g; NVIDIA's closed libraries never are.
  if (is_api_of(function, "MPI_ PMPI_") ||
      is_one_of(function,
                "ncclAllReduce ncclAllGather ncclAlltoAll ncclReduce ncclReduceScatter ncclBroadcast ncclBcast "
                "ncclSend ncclRecv ncclGroupEnd ncclCommInitRank ncclCommInitRankConfig ncclCommInitAll ncclCommSplit "
                "ncclCommDestroy")) {
    return Owner::Communication;
  }
  if (has_line) return Owner::User;
  if (is_api_of(function, "cuda __cuda") || starts_with_any(function, "libcudart_static_ __cudart"))
    return Owner::Runtime;
  if (is_api_of(function, "nccl pnccl")) return Owner::Communication;
  return is_api_of(function, "cublas cudnn cufft curand cusolver cusparse cutensor") ? Owner::Library : Owner::User;
}

Owner owner_of_native(std::string_view function, std::string_view file) {
  if (is_launch_stub(function)) return Owner::Runtime;
  if (file.empty() && (function == "_start" || starts_with_any(function, "__libc_ _PyEval_"))) return Owner::System;
  Owner owner = owner_of_entry_point(function, !file.empty());
  if (owner == Owner::User && !file.empty()) owner = owner_of_source_file(file);
  if (owner != Owner::User) return owner;
  const std::string name = bare_name(function);
  if (starts_with_any(name, "at:: c10:: torch::")) return Owner::PyTorch;
  if (starts_with_any(name, "thrust:: cub:: cuda::std:: std:: __gnu_cxx:: Kokkos:: RAJA:: rmm:: cutlass::")) {
    return Owner::Library;
  }
  // Without lines, cuda_runtime.h's templates are known only by their names.
  const bool is_template = function.starts_with("cudaError ") && function.find('<') != std::string_view::npos;
  return file.empty() && is_template && is_api_of(name, "cuda") ? Owner::Runtime : Owner::User;
}

Owner owner_of_operator(std::string_view name) {
  return starts_with_any(name, "nccl: c10d:: record_param_comms") ? Owner::Communication : Owner::PyTorch;
}

}  // namespace whywait::symbols
