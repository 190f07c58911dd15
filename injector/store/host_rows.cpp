#include "injector/store/host_rows.hpp"

#include "injector/host/environment.hpp"
#include "injector/mpi/mpi.hpp"

namespace whywait::injector {

void HostRows::drain(std::int64_t mpi_from, std::int64_t mpi_until) {
  ThreadLog::drain_all(*this);
  allocations_.catch_up();
  allocations_.filter.age();
  ledger::set_affordable(attention_.can_afford_looking(given_.take_bytes()) || settings().options.all_buffers);
  const mpi::News news = mpi::take_news();
  for (const mpi::Call& call : news.calls) {
    const auto end = static_cast<std::int64_t>(call.end);
    if (end < mpi_from || end > mpi_until) continue;
    calls_.add(catalog_.time(call.start), call.end - call.start, catalog_.thread(call.thread),
               catalog_.api(call.name, static_cast<int>(trace::Library::Mpi)), kNull, kNull, kNull,
               catalog_.stack(call.stack), call.not_ready ? trace::kNotReady : kNull, 0, kNull, kNull);
  }
  for (const mpi::Message& message : news.messages) {
    const auto done = static_cast<std::int64_t>(message.done);
    if (done >= mpi_from && done <= mpi_until)
      add_message(message.begun, message.thread, catalog_.time(done), catalog_.thread(message.done_thread),
                  message.identity);
  }
  dropped_ += ThreadLog::take_dropped() + news.dropped;
}

void HostRows::flush() {
  for (Table* table : {&calls_, &event_records_, &syncs_, &ranges_, &nodes_, &messages_}) table->flush();
  allocations_.flush();
  given_.flush();
  stacks_.flush();
}

void HostRows::on_call(std::uint32_t tid, const CallEntry& call, std::string_view given) {
  if (is_of_an_earlier_trace(call.end)) return;
  const bool returned = call.end != 0;
  if (returned) attention_.count(tid, call, !given.empty());
  const GivenRows::Lists lists = given_.add(given, call.end);
  issuing_calls_ += returned && (call.ordering == Ordering::None || call.ordering == Ordering::StreamWork);
  launches_ += returned && call.api->launches_kernel && call.result == 0 && (call.flags & trace::kCaptured) == 0 &&
               call.end <= final_flush_;
  const std::int64_t correlation = catalog_.correlation(call.correlation);
  borders_.add_logged_call(call.start, correlation);
  const std::int64_t stream = call.stream == kNoStream ? kNull : catalog_.stream(call.stream_context, call.stream);
  calls_.add(catalog_.time(call.start), returned ? call.end - call.start : kNull, catalog_.thread(tid),
             catalog_.api(call.api->name.c_str(), static_cast<int>(call.api->library)), correlation,
             null_if_zero(call.context), call.ordering == Ordering::StreamWork ? stream : kNull,
             catalog_.stack(call.stack), returned ? call.result : kNull, call.flags, lists.addresses, lists.scalars);
  if (call.ordering != Ordering::None && call.ordering != Ordering::StreamWork) add_ordering(call, stream);
}

void HostRows::on_node(const NodeEntry& node, std::string_view given) {
  const GivenRows::Lists lists = given_.add(given, node.time);
  nodes_.add(node.node, lists.addresses, lists.scalars);
}

void HostRows::add_ordering(const CallEntry& call, std::int64_t stream) {
  const std::int64_t correlation = catalog_.correlation(call.correlation);
  const std::int64_t link =
      call.event == 0 ? kNull : correlation - static_cast<std::int32_t>(call.correlation - call.link);
  if (call.ordering == Ordering::Record) {
    event_records_.add(correlation, stream, call.event, link);
  } else {
    syncs_.add(correlation, call.ordering, null_if_zero(call.stream_context), stream, null_if_zero(call.event), link);
  }
}

void HostRows::on_range(const RangeEntry& range, std::string_view name) {
  if (is_of_an_earlier_trace(range.end)) return;
  ranges_.add(catalog_.time(range.start), range.end == 0 ? kNull : range.end - range.start, catalog_.thread(range.tid),
              catalog_.string(name), range.domain == nullptr ? kNull : catalog_.string(*range.domain), range.kind);
}

void HostRows::on_message(std::uint32_t tid, const MessageEntry& entry) {
  add_message(entry.time, tid, kNull, kNull, entry.message);
}

void HostRows::add_message(std::int64_t time, std::uint32_t tid, std::int64_t done, std::int64_t done_thread,
                           const trace::Message& message) {
  const auto known = [](std::int64_t number) { return number < 0 ? kNull : number; };
  messages_.add(catalog_.time(time), catalog_.thread(tid), done, done_thread, message.pattern, message.communicator,
                known(message.ranks), known(message.rank), known(message.peer), known(message.tag),
                known(message.sequence), known(message.bytes));
}

void HostRows::show_open(std::int64_t time) {
  hide_open();
  flush();
  for (const auto& log : ThreadLog::all()) {
    if (const auto call = log->shown_call(); call && call->start <= time) {
      on_call(log->tid(), *call, {});
      open_call_rows_.push_back(calls_.last_row());
    }
    // A signal may have stopped the thread with its lock held.
    std::unique_lock lock(log->ranges_mutex, std::try_to_lock);
    const std::vector<OpenRange> ranges = lock ? log->open_ranges : std::vector<OpenRange>();
    if (lock) lock.unlock();
    for (const OpenRange& range : ranges) {
      if (range.entry.start > time) continue;
      on_range(range.entry, range.name);
      open_range_rows_.push_back(ranges_.last_row());
    }
  }
  stacks_.flush();
}

void HostRows::hide_open() {
  for (const std::int64_t row : open_call_rows_) calls_.erase(row - 1, row);
  for (const std::int64_t row : open_range_rows_) ranges_.erase(row - 1, row);
  open_call_rows_.clear();
  open_range_rows_.clear();
}

}  // namespace whywait::injector
