#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "injector/mpi/functions.hpp"
#include "injector/mpi/mpi.hpp"

namespace whywait::mpi {

/// Each function has four symbols, and a wrapper for each: MPI_Send, PMPI_Send (which Fortran bindings and other tools
/// call), and their large-count forms, which end in _c.
inline constexpr std::size_t kSymbolsPerFunction = 4;
inline constexpr std::size_t kSymbols = kSymbolsPerFunction * kFunctions.size();

std::string symbol_name(std::size_t symbol);
std::optional<std::size_t> symbol_named(std::string_view name);

std::uintptr_t wrapper_of(std::size_t symbol);
/// What the wrapper calls. It is set once, before any slot leads to the wrapper.
std::atomic<std::uintptr_t>& target_of(std::size_t symbol);

/// With null, the wrappers only pass calls on.
void time_calls_with(Clock now);
bool timing_calls();

}  // namespace whywait::mpi
