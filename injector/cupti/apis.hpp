#pragma once

#include <cupti_callbacks.h>

#include <cstdint>
#include <vector>

#include "injector/events/entries.hpp"
#include "injector/memory/allocations.hpp"
#include "injector/memory/fingerprint.hpp"
#include "injector/memory/given.hpp"

namespace whywait::injector {

/// What the recorder does for a call besides timing it. A runtime call is understood through the driver call that it
/// makes, so its own parameters are hardly ever read.
enum class Role : std::uint8_t {
  Plain,

  Launch,
  LaunchEx,
  DestroyEvent,
  RecordOnContext,
  LaunchGraph,
  LaunchUnnamedGraph,  // Its parameters are not published.
  CreateStream,
  ManagedAlloc,
  // These matter outside capture windows too.
  BeginCapture,
  EndCapture,
  Instantiate,
  UpdateGraph,
  ExportEvent,
  ImportEvent,
  Unload,
  CreateGreenContext,
  RetainContext,
  ReleaseContext,
  DestroyContext,
  ProfilerStart,
  ProfilerStop,
};

/// Where a call that makes or changes an executable graph has what the graph will hold.
enum class GraphSource : std::uint8_t { None, Graph, ChildGraph, Event, NodeParameters };

struct Api : ApiName {
  CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_INVALID;
  CUpti_CallbackId id = 0;
  Role role = Role::Plain;
  Ordering ordering = Ordering::None;
  std::size_t stream_offset = 0;  // In the parameters, for the calls that need it.
  std::size_t event_offset = 0;
  GraphSource graph_source = GraphSource::None;
  bool names_context = false;
  bool per_thread_default = false;
  bool logged = true;  // False for one that matters only for what it does to buffers or events.
  const AllocatingCall* allocating = nullptr;
  GivenReader read_given = nullptr;
  CopyStyle copy;

  bool always_watched() const {
    return role >= Role::BeginCapture || allocating != nullptr || graph_source != GraphSource::None;
  }
};

/// The calls that launch, wait, poll, allocate or load. They are found by name, since ids vary with CUPTI's version.
class Apis {
 public:
  explicit Apis(bool with_buffers);

  const std::vector<Api>& all() const { return apis_; }
  const Api* find(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    return id < kMostIds ? by_id_[domain == CUPTI_CB_DOMAIN_DRIVER_API][id] : nullptr;
  }

 private:
  static constexpr CUpti_CallbackId kMostIds = 2048;

  std::vector<Api> apis_;
  const Api* by_id_[2][kMostIds]{};
};

}  // namespace whywait::injector
