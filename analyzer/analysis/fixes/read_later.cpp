// host_sync: JAX waits for a result outside CUDA, so its thread cannot prepare the next call meanwhile.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {

namespace {

/// A wait without a frame of JAX's is block_until_ready() or a call that is held up. Where reads that have one take
/// longer, those are the loop's reads.
bool reads_by_name(const Evidence& evidence) {
  double lead = 0;
  for (const Program& program : evidence.programs) {
    for (const Chore& chore : *program.chores) {
      if (chore.activity != Activity::AwaitingArray || chore.is_echo) continue;
      lead += program.weight * (has_jax_frame(evidence.graph, chore.deed) ? chore.recorded : -chore.recorded);
    }
  }
  return lead > 0;
}

}  // namespace

void propose_reading_later(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (total_chores(evidence, Activity::AwaitingArray) <= 0) return;
  const auto defer = [by_name = reads_by_name(evidence)](Proposal& out) {
    for (const Chore& chore : *out.program.chores) {
      if (chore.activity != Activity::AwaitingArray || (by_name && !has_jax_frame(out.graph, chore.deed))) continue;
      out.add(chore, [&](Edit& edit) { edit.relieve(chore, Remedy::LaterRead); });
    }
  };
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{
        "Read this result later",
        format("The host blocks {} until JAX has computed an array. Only then does it go on to the next call, "
               "with the GPU run dry.",
               word_place(parts.front()))};
  };
  fixes.push_back(
      {.cause = Cause::HostSync, .kind = "read_later", .edit = defer, .advise = advise, .rounds = kRoundsOfAPreview});
}

}  // namespace whywait::analysis
