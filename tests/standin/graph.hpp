#pragma once

#include <cstdint>

/// The stand-in's graphs. A node's handle is its id.
namespace standin {

inline constexpr int kGraphNodes = 4;

constexpr std::uintptr_t captured_node(int node) { return (std::uintptr_t{1} << 32) + node; }
/// The driver's copy numbers its nodes in another order.
constexpr std::uintptr_t instantiated_node(int node) { return (std::uintptr_t{2} << 32) + kGraphNodes - 1 - node; }

/// A line of three nodes, of which the middle one has that graph as its child.
inline constexpr std::uintptr_t kOuterGraph = 7;
constexpr std::uintptr_t outer_node(int node) { return (kOuterGraph << 32) + node; }

}  // namespace standin
