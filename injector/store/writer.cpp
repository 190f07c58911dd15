#include "injector/store/writer.hpp"

#include <utility>

#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/host/log.hpp"
#include "injector/store/own_files.hpp"
#include "injector/store/store.hpp"

namespace whywait::injector {
namespace {

constexpr std::int64_t kDrainPeriod = 50 * kMillisecond;
constexpr std::int64_t kCommitPeriod = 500 * kMillisecond;
constexpr auto kCreationPatience = std::chrono::milliseconds(500);
constexpr auto kStallLimit = std::chrono::seconds(5);

/// Leaves room for the records that are already on their way.
std::uint64_t stopping_size(std::uint64_t limit) { return limit - std::min<std::uint64_t>(limit / 4, 16'000'000); }

}  // namespace

void Writer::start(const trace::Options& options, Identity identity, std::int64_t origin) {
  std::unique_lock lock(mutex_);
  options_ = options;
  order_ = Order::None;
  path_.clear();
  failure_.clear();
  final_flush_ = kNotYet;
  wants_no_more_ = false;
  start_thread("whywait-writer", [this, identity = std::move(identity), origin] {
    shielded([&] { run(identity, origin); });
    wants_no_more_ = true;
    const std::lock_guard ending(mutex_);
    ended_ = true;
    changed_.notify_all();
  });
  ended_ = false;
  changed_.wait_for(lock, settings().options.in_blocks ? kStallLimit : kCreationPatience,
                    [&] { return ended_ || !path_.empty(); });
}

void Writer::run(const Identity& identity, std::int64_t origin) {
  keep_sqlite_to_its_own_files();
  std::optional<Store> store;
  try {
    store.emplace(options_.output, identity, origin, buffers_, final_flush_);
    {
      const std::lock_guard lock(mutex_);
      path_ = store->file().path();
      changed_.notify_all();
    }
    debug("Writing " + store->file().path());
    serve(*store);
  } catch (const std::exception& error) {
    if (!store) {
      const std::string place = " can be written in " + options_.output + " (" + error.what() + ").";
      if (!settings().options.in_blocks)
        return warn("Nothing is recorded: no trace" + place + " Set WHYWAIT_OUTPUT to a writable directory with room.");
      const std::lock_guard lock(mutex_);
      failure_ = "No trace" + place + " Give record() a writable directory with room.";
      return;
    }
    const bool closed = store->file().was_closed();
    const std::string message = "Writing " + store->file().path() + " failed (" +
                                (closed ? "the program closed the recorder's file descriptors" : error.what()) +
                                "), so the rest of the run is missing from it. " +
                                (closed ? "Have it close descriptors before it starts CUDA."
                                        : "Free some space, or set WHYWAIT_OUTPUT or WHYWAIT_MAX_SIZE.");
    warn(message);
    store->file().abandon(store->time(now()), message);
  }
}

std::uint64_t Writer::progress() { return Database::statements_run(); }

void Writer::drain(Store& store) {
  const std::uint64_t work = store.work();
  store.drain();
  if (store.work() != work) last_work_ = steady_now();
  if (options_.max_bytes != 0 && !wants_no_more_ && store.file().bytes() >= stopping_size(options_.max_bytes)) {
    announce("size_limit",
             "Recording stopped as the trace neared its size limit of " +
                 std::to_string(options_.max_bytes / 1'000'000) + " MB. The rest of the run is not in it.",
             Effect::None);
    wants_no_more_ = true;
  }
}

void Writer::serve(Store& store) {
  std::int64_t next_commit = 0;
  bool sealed = false;
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !sealed || order_ != Order::None; });
    const Order order = order_;
    lock.unlock();

    if (std::exchange(sealed, false)) store.file().unseal();
    drain(store);
    if (order == Order::Seal) {
      store.seal(ending_);
      sealed = true;
      if (store.file().was_removed()) {
        warn(store.file().path() + " was removed or moved while it was being recorded. Set WHYWAIT_OUTPUT to a " +
             "directory that the job leaves alone.");
      }
      if (ending_.load() == std::string_view(kBlockEnding)) return;
    } else if (order != Order::None || steady_now() >= next_commit) {
      next_commit = steady_now() + kCommitPeriod;
      store.commit();
    }

    if (order != Order::None) {
      lock.lock();
      if (order_ == order) order_ = Order::None;
      changed_.notify_all();
    } else {
      if (buffers_.lent() > 0) buffers_.prepare_spares();
      buffers_.wait(kDrainPeriod);
    }
  }
}

void Writer::ask(Order order) {
  const std::lock_guard one_at_a_time(asking_);
  std::unique_lock lock(mutex_);
  order_ = order;
  changed_.notify_all();
  buffers_.wake();
  for (std::uint64_t seen = progress();; seen = progress()) {
    if (changed_.wait_for(lock, kStallLimit, [&] { return ended_ || order_ == Order::None; }) || seen == progress())
      return;
  }
}

void Writer::commit() { ask(Order::Commit); }

void Writer::expect_final_flush() { final_flush_ = now(); }

void Writer::seal(const char* ending) {
  ending_ = ending;
  ask(Order::Seal);
}

void Writer::unseal() {
  final_flush_ = kNotYet;
  ask(Order::Unseal);
}

std::string Writer::failure() {
  const std::lock_guard lock(mutex_);
  return failure_;
}

std::string Writer::path() {
  const std::lock_guard lock(mutex_);
  return path_;
}

}  // namespace whywait::injector
