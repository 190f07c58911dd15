#include "analyzer/import/draft/messages.hpp"

#include <algorithm>

#include "analyzer/import/draft/steps.hpp"
#include "analyzer/model/communication.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;
using Clue = MessageNote::Clue;

class MessageLinker {
 public:
  explicit MessageLinker(const model::Process& process) : process_(process), launched_(process.calls.size(), kNone) {
    for (const CallId call : process.calls.ids()) {
      const ApiKind kind = process.api_kind(call);
      if (kind == ApiKind::Mpi || kind == ApiKind::Launch)
        (kind == ApiKind::Mpi ? mpi_calls_ : launches_)[process.threads[process.calls.thread[call]].id].push_back(call);
    }
    for (const OpId op : process.ops.ids()) {
      if (process.ops.kind[op] == model::OpKind::Collective && process.ops.call[op] != kNone)
        launched_[process.ops.call[op]] = op;
    }
  }

  void link(std::vector<MessageNote>& notes) {
    std::map<CallId, std::vector<MessageNote*>> groups;
    for (MessageNote& note : notes) {
      if (note.clue == Clue::Kernel) note.message.kernel = kernel_at(note.when);
      if (note.clue == Clue::MpiCalls) {
        note.message.posted = mpi_call_at(note.thread, note.when.start);
        note.message.completed = mpi_call_at(note.done_thread, note.when.end - 1);
      }
      if (note.clue != Clue::NextLaunch || note.message.ranks == 1) continue;
      if (const auto next = launches_from(note.thread, note.when.start); !next.empty())
        groups[next.front()].push_back(&note);
    }
    for (const auto& [launch, group] : groups) link_group(group);
  }

 private:
  std::span<const CallId> launches_from(std::int64_t thread, Time moment) {
    const std::vector<CallId>& all = launches_[thread];
    return {
        std::partition_point(all.begin(), all.end(), [&](CallId call) { return process_.calls.start[call] < moment; }),
        all.end()};
  }

  OpId nccl_kernel_of(CallId launch) {
    const OpId op = launched_[launch];
    if (op == kNone) return kNone;
    const auto [row, fresh] = is_nccl_.try_emplace(process_.ops.name[op]);
    if (fresh) row->second = model::communication_library(process_.strings[row->first]) == "nccl";
    return row->second ? op : kNone;
  }

  /// NCCL launches what a group holds when the group ends, with a kernel for each GPU and communicator.
  void link_group(const std::vector<MessageNote*>& group) {
    const model::Message& first = group.front()->message;
    const auto launches = launches_from(group.front()->thread, group.front()->when.start);
    // The order of different communicators' kernels is NCCL's own business.
    if (std::ranges::any_of(group,
                            [&](const MessageNote* note) { return note->message.communicator != first.communicator; }))
      return;
    const bool several_gpus = !first.sequence;
    if (several_gpus &&
        (is_one_to_one(first.pattern) || launches.size() < group.size() || std::ssize(group) > first.ranks))
      return;
    for (std::size_t at = 0; at < group.size(); ++at)
      group[at]->message.kernel = nccl_kernel_of(launches[several_gpus ? at : 0]);
  }

  CallId mpi_call_at(std::int64_t thread, Time moment) {
    const std::vector<CallId>& all = mpi_calls_[thread];
    const auto after =
        std::partition_point(all.begin(), all.end(), [&](CallId call) { return process_.calls.start[call] <= moment; });
    return after != all.begin() && process_.calls.end[after[-1]] > moment ? after[-1] : kNone;
  }

  OpId kernel_at(model::Interval when) const {
    const model::Operations& ops = process_.ops;
    for (OpId op(std::lower_bound(ops.start.begin(), ops.start.end(), when.start) - ops.start.begin());
         op < ops.end_id() && ops.start[op] == when.start; ++op) {
      if (ops.end[op] == when.end && ops.kind[op] == model::OpKind::Collective) return op;
    }
    return kNone;
  }

  const model::Process& process_;
  Table<CallId, OpId> launched_;
  std::map<std::int64_t, std::vector<CallId>> mpi_calls_, launches_;  // By the source's number for their thread.
  std::map<StringId, bool> is_nccl_;
};

}  // namespace

std::optional<model::Message> recorded_message(const trace::Message& recorded) {
  using From = trace::Pattern;
  using To = model::Pattern;
  constexpr std::pair<From, To> kPatterns[] = {
      {From::AllReduce, To::AllReduce}, {From::AllGather, To::AllGather}, {From::ReduceScatter, To::ReduceScatter},
      {From::AllToAll, To::AllToAll},   {From::Barrier, To::Barrier},     {From::Broadcast, To::Broadcast},
      {From::Scatter, To::Scatter},     {From::Reduce, To::Reduce},       {From::Gather, To::Gather},
      {From::Send, To::Send},           {From::Receive, To::Receive}};
  const auto* pattern = std::ranges::find(kPatterns, recorded.pattern, &std::pair<From, To>::first);
  if (pattern == std::end(kPatterns)) return std::nullopt;
  const auto known = [](auto number) { return number < 0 ? std::nullopt : std::optional(number); };
  return model::Message{.pattern = pattern->second,
                        .communicator = recorded.communicator,
                        .ranks = positive_count(recorded.ranks),
                        .rank = known(recorded.rank),
                        .peer = known(recorded.peer),
                        .tag = std::max(recorded.tag, 0),
                        .sequence = known(recorded.sequence),
                        .bytes = known(recorded.bytes)};
}

void link_messages(Draft& draft) {
  if (draft.messages.empty()) return;
  std::ranges::stable_sort(draft.messages, {}, [](const MessageNote& note) { return note.when.start; });
  MessageLinker(draft.process).link(draft.messages);
  for (const MessageNote& note : draft.messages) {
    const model::Message& message = note.message;
    if (message.kernel != kNone || (message.posted != kNone && message.completed != kNone))
      draft.process.messages.push_back(message);
  }
  std::ranges::stable_sort(draft.process.messages, {}, &model::Message::kernel);
  draft.messages = std::vector<MessageNote>();
}

}  // namespace whywait::import
