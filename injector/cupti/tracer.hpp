#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "injector/cupti/apis.hpp"
#include "injector/cupti/library.hpp"
#include "injector/events/buffers.hpp"
#include "injector/host/environment.hpp"

namespace whywait::injector {

/// The subscription to CUPTI. There is one at most, and it is never destroyed.
class Tracer {
 public:
  /// Told of cudaProfilerStart and cudaProfilerStop.
  using Listener = std::function<void(bool start)>;

  /// Records nothing but contexts, streams and graphs until enable(). Throws CannotTrace.
  static Tracer& subscribe(Buffers& buffers, Listener listener);

  /// Where CUDA may have started without the recorder, or another trace has the records of its contexts and streams.
  void describe_what_exists();

  /// Throws CannotTrace.
  void enable();
  /// Once CUPTI is off, each launch of a graph overwrites the times of that graph's last traced launch. So in a program
  /// with graphs CUPTI lingers, for nothing, until stop_lingering() says that those times have been read.
  /// Migrations linger too, as the driver holds the latest back until a flush.
  void disable();
  bool is_lingering() const { return lingering_; }
  void stop_lingering();

  /// Has CUPTI hand over the buffers whose records are all finished.
  void flush();
  /// Has it hand over everything. What is unfinished now never gets its times.
  void force_flush();
  /// Leaves CUPTI to another client, for good.
  void release();

  bool has_context() const { return has_context_; }
  /// False where CUPTI refuses that, as under confidential computing.
  bool has_timestamps_on_host() const { return timestamps_on_host_; }
  /// Whether CUPTI was released, or shut itself down.
  bool is_gone() const { return gone_; }

 private:
  Tracer(Buffers& buffers, Listener listener)
      : buffers_(buffers), listener_(std::move(listener)), apis_(settings().options.buffers) {}

  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  static void on_buffer_wanted(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void on_buffer_filled(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t size, std::size_t used);

  void on_api(const Api& api, const CUpti_CallbackData& data);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data);
  void stop_operations();
  void watch_calls(bool on);
  void watch_migrations();
  void count_dropped();
  void follow_clock();
  /// Returns how many references to the device's primary context the program is then known to hold.
  int count_references(CUdevice device, int change);

  Buffers& buffers_;
  const Listener listener_;
  const Apis apis_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  bool timestamps_on_host_ = false;
  std::atomic<bool> has_context_{false};
  std::atomic<bool> gone_{false};
  std::atomic<bool> lingering_{false};
  std::atomic<int> forcing_{0};
  std::atomic<std::int64_t> last_count_{0};
  std::atomic<bool> migrations_wanted_{false};
  std::atomic<bool> came_late_{false};
  std::map<CUdevice, int> references_;
};

}  // namespace whywait::injector
