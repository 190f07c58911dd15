#include "injector/store/store.hpp"

#include <utility>

#include "injector/host/clock.hpp"
#include "injector/host/log.hpp"
#include "injector/store/fact_rows.hpp"
#include "injector/store/sample_rows.hpp"

namespace whywait::injector {

Store::Store(const std::string& directory, const Identity& identity, std::int64_t origin, Buffers& buffers,
             const std::atomic<std::int64_t>& final_flush)
    : buffers_(buffers),
      final_flush_(final_flush),
      file_(directory, identity),
      catalog_(file_.database(), origin),
      last_account_(origin) {}

void Store::take_facts_now() {
  const Facts facts = take_facts();
  if (!facts.captures.empty()) capture_ = facts.captures.back();
  for (const CaptureInterval& capture : facts.captures) {
    if (capture.end) borders_.add_window_end(*capture.end);
  }
  for (const Border& border : facts.borders)
    borders_.add_border(catalog_.correlation(border.correlation), border.opens);
  for (const Loss& loss : facts.losses) {
    if (lost_ == 0) warn("Records were lost (" + std::string(loss.reason) + "); the report gives their number.");
    lost_ += loss.records;
  }
  changed_ = write_facts(facts, file_.database(), catalog_) || changed_;
}

void Store::drain() {
  // Counted first, so that the facts have every border among those buffers' records.
  const std::size_t queued = buffers_.queued();
  take_facts_now();
  const std::int64_t rows_before = host_.rows();
  constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();
  host_.drain(capture_ ? capture_->start : kForever, capture_ ? capture_->end.value_or(kForever) : kForever);
  changed_ = write_samples(file_.database(), catalog_) || changed_ || host_.rows() != rows_before;
  for (std::size_t count = queued; count > 0; --count) {
    const auto buffer = buffers_.next();
    activity_.add(buffer);
    buffers_.recycle(buffer.data);
    changed_ = true;
  }
}

void Store::account_for_losses() {
  const std::int64_t since = std::exchange(last_account_, now());
  const auto lose = [&](std::uint64_t records, const char* reason) {
    if (records != 0) post(&Facts::losses, {since, last_account_, records, reason});
  };
  const ActivityRows::Counts& counts = activity_.counts();
  lose(buffers_.take_discarded() + host_.dropped() - std::exchange(counted_drops_, host_.dropped()), "backlog");
  lose(counts.untimed - counted_.untimed, "untimed");
  lose(counts.unreadable - counted_.unreadable, "unreadable");
  counted_ = counts;
  take_facts_now();
}

void Store::write_pending(std::int64_t open_since) {
  activity_.flush();
  host_.flush();
  if (capture_ && (!capture_->end || *capture_->end >= open_since)) {
    host_.show_open(open_since);
  } else {
    host_.hide_open();
  }
  take_facts_now();
  const std::int64_t time = now();
  Database& database = file_.database();
  database.run("INSERT INTO clocks VALUES (?, ?, ?)", catalog_.time(time), read_clock(CLOCK_REALTIME), steady_now());
  database.run("INSERT OR REPLACE INTO process VALUES ('last_write_ns', ?)", catalog_.time(time));
}

void Store::commit() {
  account_for_losses();
  // A paused process leaves its file alone, so that it can be read.
  if (!changed_ && (!capture_ || capture_->end)) return;
  write_pending(now() - kSecond);
  file_.commit();
  changed_ = false;
}

void Store::seal(const char* ending) {
  account_for_losses();
  const std::uint64_t accounted = activity_.counts().launched_kernels + lost_;
  if (host_.launches() > accounted) {
    announce(
        "missing_kernels",
        std::to_string(host_.launches() - accounted) + " of " + std::to_string(host_.launches()) +
            " kernel launches have no record from CUPTI. Another profiler may have taken it over, or it may be too "
            "old for this GPU (set WHYWAIT_CUPTI to a newer one).",
        Effect::Incomplete);
  }
  write_pending(final_flush_);
  file_.seal(ending);
}

}  // namespace whywait::injector
