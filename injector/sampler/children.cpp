#include "injector/sampler/children.hpp"

#include <unistd.h>

#include <array>
#include <utility>

#include "injector/host/clock.hpp"

namespace whywait::injector::sampler {
namespace {

constexpr std::int64_t kSurveyPeriod = 250 * kMillisecond;
constexpr std::size_t kMostChildren = 128;

/// Nothing if it has ended, or its pid has gone to a stranger.
std::optional<Child> describe_child(int pid) {
  constexpr int kFieldsBetweenParentAndTimes = 9;
  std::array<char, 512> buffer{};
  std::string_view text = ProcFile("/proc/" + std::to_string(pid) + "/stat").read(buffer);
  const std::size_t name = text.find('(') + 1;
  const std::size_t name_end = text.rfind(')');
  if (name_end == std::string_view::npos) return std::nullopt;
  Child child{.time = now(), .pid = pid, .name = std::string(text.substr(name, name_end - name))};
  text.remove_prefix(name_end + 1);
  if (take_word(text) == "Z" || take_number(text) != getpid()) return std::nullopt;
  for (int field = 0; field < kFieldsBetweenParentAndTimes; ++field) take_word(text);
  const std::int64_t user_ticks = take_number(text);
  child.cpu_ns = (user_ticks + take_number(text)) * (kSecond / sysconf(_SC_CLK_TCK));
  return child;
}

}  // namespace

void Children::survey(const Roster& roster, std::vector<Child>& children) {
  if (steady_now() - last_survey_ < kSurveyPeriod) return;
  const std::int64_t since = std::exchange(last_survey_, steady_now());
  for (const auto& thread : roster.threads()) {
    // The main thread also inherits the children of threads that end.
    if (thread->last_active >= since || thread == roster.threads().front()) discover(thread->tid());
  }
  std::erase_if(pids_, [&](int pid) {
    std::optional<Child> child = describe_child(pid);
    if (child) children.push_back(std::move(*child));
    return !child;
  });
}

void Children::discover(std::uint32_t tid) {
  std::array<char, 4096> buffer{};
  std::string_view text = ProcFile(thread_path(tid, "children")).read(buffer);
  while (pids_.size() < kMostChildren) {
    const auto pid = static_cast<int>(take_number(text));
    if (pid == 0) return;
    pids_.insert(pid);
  }
}

}  // namespace whywait::injector::sampler
