#include "analyzer/model/communication.hpp"

#include "analyzer/model/words.hpp"

namespace whywait::model {
namespace {

/// A kernel is the library's if its function's name begins with one of the words, in a scope that holds one of those.
struct KernelFamily {
  std::string_view library, scopes, functions;
};

constexpr KernelFamily kKernelFamilies[] = {
    {"nccl", "", "nccl mscclKernel"},
    {"symmetric_memory", "",
     "multimem_all_ multimem_one_shot_ multimem_reduce_ one_shot_all_reduce two_shot_all_reduce"},
    {"symmetric_memory", "symmetric_memory", "barrier_kernel put_signal_kernel wait_signal_kernel"},
    {"symmetric_memory", "intra_node_comm", "oneShotAllReduce twoShotAllReduce hybridCubeMeshAllReduce"},
    {"nvshmem", "nvshmem_extension", "allToAllV exchangeSplitAndOffset"},
    {"nvshmem", "",
     "nvshmemi_proxy_ nvshmemi_signal_ nvshmemi_transfer_ nvshmem_signal_wait barrier_on_stream_kernel "
     "sync_on_stream_kernel rdxn_on_stream_kernel alltoall_on_stream_kernel fcollect_on_stream_kernel "
     "broadcast_on_stream_kernel reducescatter_on_stream_kernel"},
    {"deepep", "deep_ep:: ep::intranode ep::internode", "dispatch combine notify_dispatch cached_notify barrier"},
    {"vllm", "", "cross_device_reduce_"},
    {"tensorrt_llm", "",
     "oneShotAllReduceKernel twoShotAllReduceKernel allreduce_fusion_kernel moefinalize_allreduce_fusion_kernel "
     "moereduce_allreduce_fusion_kernel lamport_style_one_shot_all_reduce twoshot_allreduce_kernel "
     "oneshotAllreduceFusionKernel twoshotAllreduceKernel"},
    {"userbuffers", "", "userbuffers_fp16_sum kuserbuffers_push kuserbuffers_pull"},
};

/// Without return type, template arguments and parameters, any of which may name another library's types.
std::string qualified_name(std::string_view kernel) {
  std::string name(kernel.substr(kernel.starts_with("void ") ? 5 : 0));
  for (const std::string_view unnamed : {"(anonymous namespace)::", "<unnamed>::"}) {
    if (const std::size_t at = name.find(unnamed); at == name.find_first_of("(<") && at != std::string::npos)
      name.erase(at, unnamed.size());
  }
  return name.substr(0, name.find_first_of("(<"));
}

}  // namespace

std::string_view communication_library(std::string_view kernel) {
  const std::string name = qualified_name(kernel);
  const std::string_view function = std::string_view(name).substr(name.rfind(':') + 1);
  for (const auto& [library, scopes, functions] : kKernelFamilies) {
    if (starts_with_any(function, functions) && (scopes.empty() || contains_any(name, scopes))) return library;
  }
  return "";
}

void mark_communication(Process& process, std::span<const std::string> words) {
  if (words.empty()) return;
  std::map<StringId, bool> marked;
  for (const OpId op : process.ops.ids()) {
    if (process.ops.kind[op] != OpKind::Compute) continue;
    const auto [row, fresh] = marked.try_emplace(process.ops.name[op]);
    if (fresh) {
      const std::string name = qualified_name(process.strings[row->first]);
      row->second =
          std::ranges::any_of(words, [&](const std::string& word) { return name.find(word) != std::string::npos; });
    }
    if (row->second) process.ops.kind[op] = OpKind::Collective;
  }
}

}  // namespace whywait::model
