// host_work: a sleep, a log line or a checkpoint stands between two pieces of GPU work.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

void propose_side_work(const Evidence& evidence, std::vector<Fix>& fixes, Activity activity, Remedy remedy,
                       std::string_view kind, const char* headline, const char* does) {
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{headline, format("The host {} {}, and the GPU waits for that for {}.", does,
                                   word_place(parts.front()), word_exposure(evidence, parts))};
  };
  propose_remedy(evidence, fixes, activity, remedy, {.cause = Cause::HostWork, .kind = kind, .advise = advise});
}

}  // namespace

void propose_not_sleeping(const Evidence& evidence, std::vector<Fix>& fixes) {
  propose_side_work(evidence, fixes, Activity::Sleeping, Remedy::NoSleep, "remove_sleep", "Take out this sleep",
                    "sleeps");
}

void propose_logging_less(const Evidence& evidence, std::vector<Fix>& fixes) {
  propose_side_work(evidence, fixes, Activity::Logging, Remedy::RarerLog, "log_less_often", "Log less often",
                    "writes a log or other output");
}

void propose_saving_in_background(const Evidence& evidence, std::vector<Fix>& fixes) {
  propose_side_work(evidence, fixes, Activity::Saving, Remedy::BackgroundSave, "save_in_background",
                    "Write the checkpoint from another thread", "saves to a file");
}

}  // namespace whywait::analysis
