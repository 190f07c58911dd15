// gpu_nested SEED: launches a random graph of kernels, child graphs, `if` nodes and `while` nodes. Each kernel has its
// own number of blocks. Prints each pair of those numbers of which the second kernel directly follows the first.

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>
#include <vector>

__global__ void plain() {}
__global__ void twice(unsigned* count, cudaGraphConditionalHandle again) {
  if (blockIdx.x == 0) cudaGraphSetConditional(again, ++*count % 2);
}

namespace {

using Kernels = std::set<int>;

std::minstd_rand random_numbers;
int last_kernel = 0;
unsigned* counts = nullptr;

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

struct Part {
  cudaGraphNode_t node = nullptr;
  Kernels last;  // What a node that depends on this one follows.
  bool followed = false;
};

Part add_kernel(cudaGraph_t graph, const Kernels& ahead, void* kernel, void** arguments) {
  Part part{.last = {++last_kernel}};
  const cudaKernelNodeParams launch{kernel, dim3(last_kernel), dim3(1), 0, arguments};
  check(cudaGraphAddKernelNode(&part.node, graph, nullptr, 0, &launch));
  for (const int earlier : ahead) std::printf("%d %d\n", earlier, last_kernel);
  return part;
}

Kernels fill(cudaGraph_t graph, const Kernels& ahead, int depth, bool in_child);

Part add_child(cudaGraph_t graph, const Kernels& ahead, int depth) {
  cudaGraph_t child = nullptr;
  check(cudaGraphCreate(&child, 0));
  Part part{.last = fill(child, ahead, depth - 1, true)};
  check(cudaGraphAddChildGraphNode(&part.node, graph, nullptr, 0, child));
  return part;
}

/// Its body always runs: once, or in a loop twice.
Part add_conditional(cudaGraph_t graph, const Kernels& ahead, int depth, bool loops) {
  cudaGraphNodeParams node{cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  node.conditional.type = loops ? cudaGraphCondTypeWhile : cudaGraphCondTypeIf;
  node.conditional.size = 1;
  Part part;
  check(cudaGraphAddNode(&part.node, graph, nullptr, nullptr, 0, &node));
  cudaGraph_t body = node.conditional.phGraph_out[0];
  part.last = fill(body, ahead, depth - 1, false);
  if (!loops) return part;
  unsigned* count = counts + last_kernel;
  void* arguments[] = {&count, &node.conditional.handle};
  part.last.merge(add_kernel(body, ahead, reinterpret_cast<void*>(twice), arguments).last);
  return part;
}

/// Returns the graph's last kernels. A child graph cannot hold a conditional node.
Kernels fill(cudaGraph_t graph, const Kernels& ahead, int depth, bool in_child) {
  std::vector<Part> parts(2 + random_numbers() % 4);
  for (size_t at = 0; at < parts.size(); ++at) {
    std::vector<Part*> sources;
    Kernels follows;
    for (size_t earlier = 0; earlier < at; ++earlier) {
      if (random_numbers() % 2 == 0) continue;
      sources.push_back(&parts[earlier]);
      follows.insert(parts[earlier].last.begin(), parts[earlier].last.end());
    }
    if (sources.empty()) follows = ahead;
    const unsigned kind = depth == 0 ? 0 : random_numbers() % (in_child ? 3 : 5);
    parts[at] = kind < 2    ? add_kernel(graph, follows, reinterpret_cast<void*>(plain), nullptr)
                : kind == 2 ? add_child(graph, follows, depth)
                            : add_conditional(graph, follows, depth, kind == 4);
    if (kind > 2) parts[at].last.insert(follows.begin(), follows.end());
    for (Part* source : sources) {
      source->followed = true;
      check(cudaGraphAddDependencies(graph, &source->node, &parts[at].node, nullptr, 1));
    }
  }
  Kernels last;
  for (const Part& part : parts) {
    if (!part.followed) last.insert(part.last.begin(), part.last.end());
  }
  return last;
}

}  // namespace

int main(int, char** argv) {
  constexpr size_t kCountBytes = 1 << 16;
  random_numbers.seed(1000 + 77 * std::atoi(argv[1]));
  check(cudaMalloc(&counts, kCountBytes));
  check(cudaMemset(counts, 0, kCountBytes));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphCreate(&graph, 0));
  fill(graph, {}, 3, false);
  check(cudaGraphInstantiate(&executable, graph, 0));
  for (int launch = 0; launch < 2; ++launch) check(cudaGraphLaunch(executable, nullptr));
  check(cudaDeviceSynchronize());
}
