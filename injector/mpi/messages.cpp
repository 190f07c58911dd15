#include "injector/mpi/messages.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

namespace whywait::mpi {
namespace {

// A program may leak requests, or give each message a tag of its own.
constexpr std::size_t kMostRequests = 1 << 16, kMostCounters = 1 << 16;

struct Request {
  std::vector<Message> messages;
  bool persistent = false, active = false;
};

/// No lock is held across a call of the library's.
class Follower {
 public:
  explicit Follower(const Library& found) : library(found) {}

  std::optional<trace::Message> identify(const Transfer& transfer, bool large_counts, const Arguments& arguments) {
    const std::optional<Group> group = group_of(library.handle(arguments[transfer.communicator]));
    if (!group) return std::nullopt;
    const auto number = [&](Place place) { return place == kAbsent ? -1 : static_cast<int>(arguments[place]); };
    trace::Message message{.communicator = group->id,
                           .ranks = group->ranks,
                           .rank = group->rank,
                           .peer = number(transfer.peer),
                           .tag = number(transfer.tag),
                           .pattern = transfer.pattern};
    if (transfer.pattern >= Pattern::Send) {
      const bool from_any = transfer.pattern == Pattern::Receive && message.peer == library.any_source();
      if (message.peer < 0 && !from_any) return std::nullopt;  // MPI_PROC_NULL
      if (from_any || message.tag < 0) {
        const std::lock_guard lock(mutex_);
        unordered_.insert(group->id);
      }
    }
    const Place place =
        message.peer == message.rank && transfer.roots_count != kAbsent ? transfer.roots_count : transfer.count;
    if (place == kAbsent) return message;
    const std::int64_t count = large_counts ? static_cast<std::int64_t>(arguments[place]) : number(place);
    // With nothing to move, the datatype need not be valid.
    if (__builtin_mul_overflow(count, count > 0 ? library.size_of(arguments[place + 1]) : 0, &message.bytes))
      message.bytes = -1;
    return message;
  }

  void begin(const Function& function, const Arguments& arguments, Request request, const Call& call,
             std::vector<Message>& done) {
    const std::lock_guard lock(mutex_);
    request.persistent = function.role == Role::Prepares;
    if (!request.persistent) activate(request, call);
    if (function.role == Role::Blocks) return finish(request, call.end, call.thread, done);
    if (requests_.size() >= kMostRequests) return;
    Request& slot = requests_[library.handle_at(arguments[function.request], 0)];
    // Libraries give all the requests that are done at once the same handle.
    if (slot.active && !slot.messages.empty())
      finish(slot, slot.messages.front().done, slot.messages.front().thread, done);
    slot = std::move(request);
  }

  void update(Role role, Word handle, const Call& call, std::vector<Message>& done) {
    const std::lock_guard lock(mutex_);
    const auto found = requests_.find(handle);
    if (found == requests_.end()) return;
    Request& request = found->second;
    if (role == Role::Starts) return activate(request, call);
    if (role == Role::Cancels) {
      // Whether it succeeds is not known, and so neither is which message a later receive takes.
      for (const Message& message : request.messages) unordered_.insert(message.identity.communicator);
      request.active = false;
      return;
    }
    if (request.active) finish(request, call.end, call.thread, done);
    if (!request.persistent || role == Role::FreesRequest) requests_.erase(found);
  }

  /// Its members all make the communicators that have them and this parent in the same order, which tells those apart.
  /// A duplicate is not looked at, since that of MPI_Comm_idup cannot be used yet.
  void note_made(Word made, Word parent, bool is_duplicate) {
    const std::optional<Group> from = group_of(parent), members = is_duplicate ? from : library.group_of(made);
    const std::lock_guard lock(mutex_);
    groups_.erase(made);
    origins_.erase(made);
    if (!members) return;
    const std::uint64_t kind = mixed(from ? from->id : 0, members->id);
    if (made_.size() < kMostCounters || made_.contains(kind)) origins_[made] = mixed(kind, ++made_[kind]);
  }

  /// A handle that is freed may come back as another communicator. Its attributes may have freed others unseen.
  void note_freed(Word communicator) {
    const std::lock_guard lock(mutex_);
    origins_.erase(communicator);
    groups_.clear();
  }

  const Library library;

 private:
  std::optional<Group> group_of(Word communicator) {
    std::unique_lock lock(mutex_);
    if (const auto known = groups_.find(communicator); known != groups_.end()) return known->second;
    lock.unlock();
    std::optional<Group> group = library.group_of(communicator);
    lock.lock();
    if (const auto origin = origins_.find(communicator); group && origin != origins_.end())
      group->id = mixed(origin->second, group->id);
    return groups_[communicator] = group;
  }

  /// After a receive from anyone, it is not known which message a later one takes.
  std::int64_t next_in_sequence(const trace::Message& message) {
    if (message.pattern == Pattern::Receive && unordered_.contains(message.communicator)) return -1;
    const Counted key = message.pattern >= Pattern::Send
                            ? Counted(message.communicator, message.pattern, message.peer, message.tag)
                            : Counted(message.communicator, Pattern::None, 0, 0);
    return counts_.size() < kMostCounters || counts_.contains(key) ? counts_[key]++ : -1;
  }

  void activate(Request& request, const Call& call) {
    request.active = true;
    for (Message& message : request.messages) {
      message = {call.start, call.end, call.thread, call.thread, message.identity};
      message.identity.sequence = next_in_sequence(message.identity);
    }
  }

  static void finish(Request& request, std::uint64_t end, std::uint32_t thread, std::vector<Message>& done) {
    request.active = false;
    for (const Message& message : request.messages)
      done.push_back({message.begun, end, message.thread, thread, message.identity});
  }

  using Counted = std::tuple<std::uint64_t, Pattern, int, int>;

  std::mutex mutex_;
  std::unordered_map<Word, std::optional<Group>> groups_;
  std::unordered_map<Word, Request> requests_;
  std::map<Counted, std::int64_t> counts_;
  std::set<std::uint64_t> unordered_;                      // Communicators whose receives can no longer be counted.
  std::unordered_map<Word, std::uint64_t> origins_;        // Of the communicators that were seen being made.
  std::unordered_map<std::uint64_t, std::uint64_t> made_;  // How many, by parent and members.
};

std::atomic<Follower*> the_follower{nullptr};  // Never destroyed, as the host may call MPI from its own destructors.

}  // namespace

void follow_messages_with(const Library& library) {
  if (the_follower.load() == nullptr) the_follower = new Follower(library);
}

void note_handles(const Function& function, const Arguments& arguments, Handles& handles) noexcept {
  const Follower* follower = the_follower.load(std::memory_order_acquire);
  const Place place = function.role == Role::FreesCommunicator ? function.communicator : function.request;
  if (follower == nullptr || function.role < Role::Starts || place == kAbsent || arguments[place] == 0) return;
  const std::size_t count = place == 0 ? 1 : std::max(static_cast<int>(arguments[0]), 0);
  if (count > handles.few.size()) handles.many = static_cast<Word*>(std::malloc(count * sizeof(Word)));
  handles.count = handles.many != nullptr ? count : std::min(count, handles.few.size());
  for (std::size_t at = 0; at < handles.count; ++at) handles[at] = follower->library.handle_at(arguments[place], at);
}

void follow_messages(const Function& function, bool large_counts, const Arguments& arguments, const Handles& handles,
                     const Call& call, std::vector<Message>& done) {
  Follower* follower = the_follower.load(std::memory_order_acquire);
  if (follower == nullptr) return;
  if (function.role == Role::FreesCommunicator) return follower->note_freed(handles.count > 0 ? handles[0] : 0);
  if (function.communicator != kAbsent) {
    const Library& library = follower->library;
    return follower->note_made(library.handle_at(arguments[function.communicator], 0), library.handle(arguments[0]),
                               function.role == Role::Duplicates);
  }
  if (function.role < Role::Starts) {
    Request request;
    for (const Transfer& transfer : function.transfers) {
      if (transfer.pattern == Pattern::None) continue;
      if (const auto identity = follower->identify(transfer, large_counts, arguments))
        request.messages.push_back({.identity = *identity});
    }
    if (!request.messages.empty()) follower->begin(function, arguments, std::move(request), call, done);
    return;
  }
  const auto update = [&](std::size_t index) {
    if (index < handles.count) follower->update(function.role, handles[index], call, done);
  };
  const auto* outputs = reinterpret_cast<const int*>(arguments[2]);
  if (function.which == Which::All) {
    for (std::size_t index = 0; index < handles.count; ++index) update(index);
  } else if (function.which == Which::Any) {
    update(*outputs);
  } else {
    for (int at = 0; at < *outputs; ++at) update(reinterpret_cast<const int*>(arguments[3])[at]);
  }
}

}  // namespace whywait::mpi
