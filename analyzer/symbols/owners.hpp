#pragma once

#include <cstdint>
#include <string_view>

/// Whose code something is, told from its names alone.
namespace whywait::symbols {

enum class Owner : std::uint8_t {
  User,
  Driver,   // libcuda and CUPTI.
  Runtime,  // cudart and launch stubs.
  System,   // The C library, the interpreter and the like, which say nothing about a call.
  Library,  // This and the following are the libraries that a site names.
  PyTorch,
  CuPy,
  Jax,
  Numba,
  Triton,
  Communication,  // MPI, NCCL and their transports.
};

Owner owner_of_module(std::string_view path);

/// Whether it is a shared library in a place where software is installed, rather than built.
bool is_installed_library(std::string_view path);

/// The library that `function` is a public function of, if it is one that may be linked statically; otherwise User.
Owner owner_of_entry_point(std::string_view function, bool has_line);

/// For a function in a module that is the user's, which holds header-only and statically linked libraries too.
Owner owner_of_native(std::string_view function, std::string_view file);

/// "torch" of "torch/nn/functional.py", "threading" of "threading.py".
std::string_view top_package(std::string_view path);
Owner owner_of_package(std::string_view package);

/// Whether torch.compile or torch.fx wrote the file.
bool is_compilers_output(std::string_view path);

Owner owner_of_operator(std::string_view name);

/// What follows site-packages/ or dist-packages/ in `path`; empty if neither is in it.
std::string_view within_site_packages(std::string_view path);

}  // namespace whywait::symbols
