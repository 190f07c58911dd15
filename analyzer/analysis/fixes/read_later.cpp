// host_sync: JAX waits for a result outside CUDA, so its thread cannot prepare the next call meanwhile.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {

void propose_reading_later(const Evidence& evidence, std::vector<Fix>& fixes) {
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{
        "Read this result later",
        format("The host blocks {} until JAX has computed an array. Only then does it go on to the next call, "
               "with the GPU run dry.",
               word_place(parts.front()))};
  };
  propose_remedy(evidence, fixes, Activity::AwaitingArray, Remedy::LaterRead,
                 {.cause = Cause::HostSync, .kind = "read_later", .advise = advise, .rounds = kRoundsOfAPreview});
}

}  // namespace whywait::analysis
