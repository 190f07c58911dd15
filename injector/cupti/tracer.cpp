#include "injector/cupti/tracer.hpp"

#include "injector/cupti/calls.hpp"
#include "injector/cupti/devices.hpp"
#include "injector/cupti/driver.hpp"
#include "injector/cupti/ordering.hpp"
#include "injector/cupti/records.hpp"
#include "injector/events/facts.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/log.hpp"
#include "injector/memory/earlier.hpp"

namespace whywait::injector {
namespace {

constexpr CUpti_ActivityKind kLastingKinds[] = {CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM};
constexpr CUpti_ActivityKind kOperationKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                                  CUPTI_ACTIVITY_KIND_MEMSET};
/// Some versions refuse these, such as those where peer copies come with the other copies.
std::vector<CUpti_ActivityKind> further_kinds() {
  std::vector kinds = {CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_OVERHEAD};
  if (cupti().version >= kCupti13_1) kinds.insert(kinds.end(), {records::kHostLaunchKind, records::kHostNodeKind});
  return kinds;
}

// Not in headers before 12.2.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;

std::atomic<Tracer*> the_tracer{nullptr};  // Buffer callbacks carry no pointer.

/// Otherwise CUPTI clears each buffer itself, on the host's thread.
void promise_zeroed_buffers(std::uint8_t promise) {
  std::size_t size = sizeof promise;
  cupti().set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &promise);
}

/// In device memory, where CUPTI keeps them otherwise, a fault loses the times of all that ran since the last flush.
bool keep_timestamps_on_host(std::uint8_t on_host) {
  std::size_t size = sizeof on_host;
  return cupti().set_attribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &size, &on_host) == CUPTI_SUCCESS;
}

void require(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw CannotTrace("other_profiler", "Another profiler or debugger holds CUPTI. Run the program without it.");
  }
  throw CannotTrace("cupti_refused", cupti().path + " refused to trace (" + cupti().describe(result) +
                                         "). It may not suit this GPU or driver: set WHYWAIT_CUPTI to one that does.");
}

}  // namespace

Tracer& Tracer::subscribe(Buffers& buffers, Listener listener) {
  Tracer& tracer = *new Tracer(buffers, std::move(listener));
  the_tracer = &tracer;
  tracer.last_count_ = now();
  require(cupti().subscribe(&tracer.subscriber_, on_callback, &tracer));
  try {
    cupti().set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    promise_zeroed_buffers(true);
    tracer.timestamps_on_host_ = keep_timestamps_on_host(true);
    require(cupti().register_buffers(on_buffer_wanted, on_buffer_filled));
    for (const auto kind : kLastingKinds) require(cupti().enable(kind));
  } catch (const CannotTrace&) {
    tracer.release();
    throw;
  }
  if (cupti().version >= kCupti13_2) cupti().enable(records::kGreenContextKind);
  cupti().enable_callback(1, tracer.subscriber_, kStateDomain, kFatalError);
  for (const auto id : {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti().enable_callback(1, tracer.subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (const Api& api : tracer.apis_.all()) {
    if (api.always_watched()) cupti().enable_callback(1, tracer.subscriber_, api.domain, api.id);
  }
  return tracer;
}

void Tracer::describe_what_exists() {
  int devices = 0;
  if (!driver().device_count(&devices)) return;  // CUDA has not started.
  has_context_ = true;
  if (!came_late_.exchange(true)) {
    expect_several_contexts();
    // CUPTI 13.0 accepts the counters, and reports nothing until it has seen such an allocation itself.
    if (earlier::has_managed_memory() && !migrations_wanted_) {
      announce("early_managed",
               "Managed memory was allocated before the first block. CUPTI records no migration until more is "
               "allocated, so that time may show as kernel time or host work. Use `whywait run` for this program.",
               Effect::Lasting);
    }
  }
  follow_clock();
  note_priority_range();
  for (const auto kind : kLastingKinds) require(cupti().enable_and_dump(kind));
  if (cupti().version >= kCupti13_2) cupti().enable_and_dump(records::kGreenContextKind);
}

// Activity goes on before calls and off after them, so that every logged launch has its record.
void Tracer::enable() {
  if (gone_) return;
  lingering_ = false;
  for (const auto kind : kOperationKinds) require(cupti().enable(kind));
  for (const auto kind : further_kinds())
    debug("Activity kind " + std::to_string(kind) + ": " + cupti().describe(cupti().enable(kind)));
  if (migrations_wanted_) watch_migrations();
  watch_calls(true);
  log_calls(true);
}

void Tracer::disable() {
  log_calls(false);
  lingering_ = true;
  if (has_launched_graph()) return;
  migrations_wanted_ ? stop_operations() : stop_lingering();
}

void Tracer::stop_lingering() {
  if (!lingering_.exchange(false) || gone_) return;
  stop_operations();
  if (migrations_wanted_) cupti().disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void Tracer::stop_operations() {
  if (gone_) return;
  // A thread whose callbacks go off inside a call keeps that call's correlation for all later ones.
  if (!settings().options.may_start_again()) watch_calls(false);
  for (const auto kind : kOperationKinds) cupti().disable(kind);
  for (const auto kind : further_kinds()) cupti().disable(kind);
}

void Tracer::watch_calls(bool on) {
  for (const Api& api : apis_.all()) {
    if (!api.always_watched()) cupti().enable_callback(on, subscriber_, api.domain, api.id);
  }
}

// This slows start-up, so it waits until the program shows that it uses managed memory.
void Tracer::watch_migrations() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  CUptiResult result = cupti().configure_migrations(counters.data(), counters.size());
  if (result == CUPTI_SUCCESS) result = cupti().enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result != CUPTI_SUCCESS) {
    announce("no_migrations",
             "The program uses managed memory, whose migration CUPTI cannot record here (" + cupti().describe(result) +
                 "). That time shows as kernel time or host work.",
             Effect::None);
  }
}

void Tracer::flush() {
  if (gone_) return;
  if (has_context_) follow_clock();
  if (buffers_.lent() > 0 || migrations_wanted_) cupti().flush(0);
  count_dropped();
}

void Tracer::force_flush() {
  flush();
  if (gone_ || buffers_.lent() == 0) return;
  ++forcing_;
  cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  --forcing_;
}

void Tracer::count_dropped() {
  std::size_t dropped = 0;
  const std::int64_t since = last_count_.exchange(now());
  if (has_context_ && cupti().dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped != 0) {
    post(&Facts::losses, {since, now(), dropped, "dropped"});
  }
}

// Not before there is a context: until CUDA is up, CUPTI may answer by another clock than that of its records.
void Tracer::follow_clock() {
  if (std::uint64_t stamp = 0; cupti().timestamp(&stamp) == CUPTI_SUCCESS && stamp != 0) follow_clock_of(stamp);
}

int Tracer::count_references(CUdevice device, int change) {
  const std::lock_guard lock(shared_mutex());
  int& references = references_.try_emplace(device, came_late_ ? 1 : 0).first->second;
  return references = std::max(references + change, 0);
}

void Tracer::release() {
  stop_lingering();
  if (gone_.exchange(true)) return;
  for (const auto kind : kLastingKinds) cupti().disable(kind);
  if (cupti().version >= kCupti13_2) cupti().disable(records::kGreenContextKind);
  promise_zeroed_buffers(false);
  keep_timestamps_on_host(false);
  cupti().unsubscribe(subscriber_);
}

[[gnu::hot]] void Tracer::on_api(const Api& api, const CUpti_CallbackData& data) {
  const Parameters parameters(data.functionParams);
  if (api.role == Role::DestroyEvent) {
    if (data.callbackSite == CUPTI_API_ENTER) forget_event(parameter_at<CUevent>(data, 0));
  } else if (data.callbackSite == CUPTI_API_ENTER) {
    if (api.role == Role::DestroyContext) flush();
    // Libraries retain and release it around each piece of work, and only the last release can destroy it.
    if (api.role == Role::ReleaseContext && count_references(parameters.as<CUdevice>(0), -1) == 0) flush();
    if (api.role == Role::ProfilerStop) listener_(false);
    if (api.role < Role::ProfilerStart) on_call_enter(api, data);
  } else {
    on_call_exit(api, data);
    if (api.role == Role::RetainContext && result_of(data) == 0) count_references(parameters.as<CUdevice>(1), 1);
    if (api.role == Role::ProfilerStart) listener_(true);
    if (api.role == Role::ManagedAlloc && !migrations_wanted_.exchange(true) && is_logging_calls()) watch_migrations();
  }
}

[[gnu::noinline]] void Tracer::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    follow_clock();
    has_context_ = true;
    note_new_context();
  }
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    forget_events_of_context(data.context);
    earlier::note_end_of_context();
  }
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING || id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
    forget_layouts();
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) on_graph_node_created();
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    const auto& graph = *static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
    on_graph_node_cloned(graph.originalGraph, graph.originalNode, graph.node);
  }
}

// What every launch runs is marked hot, which puts it in few pages: the driver's own code evicts it in between.
[[gnu::hot]] void Tracer::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (is_forked_copy()) return;
  Tracer& tracer = *static_cast<Tracer*>(self);
  shielded([&] {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      if (const Api* api = tracer.apis_.find(domain, id))
        tracer.on_api(*api, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      tracer.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == kStateDomain) {
      tracer.gone_ = true;
      announce("cupti_failed",
               "CUPTI shut down (" + cupti().describe(*static_cast<const CUptiResult*>(data)) +
                   "). GPU work from then on is missing from the trace.",
               Effect::Incomplete);
    }
  });
}

void Tracer::on_buffer_wanted(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = nullptr;
  shielded([&] { *buffer = the_tracer.load()->buffers_.lend(); });
  *size = *buffer == nullptr ? 0 : Buffers::kBytes;
  *most_records = 0;
}

void Tracer::on_buffer_filled(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t size, std::size_t used) {
  // A buffer of another size is that of a client which registered its callbacks earlier.
  if (is_forked_copy() || buffer == nullptr || size != Buffers::kBytes) return;
  shielded([&] {
    Tracer& tracer = *the_tracer;
    if (tracer.buffers_.give_back({buffer, used, tracer.forcing_ > 0})) return;
    std::uint64_t records = 0;
    for (CUpti_Activity* record = nullptr; cupti().next_record(buffer, used, &record) == CUPTI_SUCCESS;) ++records;
    tracer.buffers_.recycle(buffer);
    tracer.buffers_.count_discarded(records);
  });
}

}  // namespace whywait::injector
