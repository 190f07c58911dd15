#pragma once

#include <cstdint>

/// The stand-in's one graph. A node's handle is its id.
namespace standin {

inline constexpr int kGraphNodes = 4;

constexpr std::uintptr_t captured_node(int node) { return (std::uintptr_t{1} << 32) + node; }
/// The driver's copy numbers its nodes in another order.
constexpr std::uintptr_t instantiated_node(int node) { return (std::uintptr_t{2} << 32) + kGraphNodes - 1 - node; }

}  // namespace standin
