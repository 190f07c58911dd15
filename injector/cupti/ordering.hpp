#pragma once

#include <cupti_callbacks.h>

#include <cstring>

#include "injector/cupti/apis.hpp"

/// Which stream a driver call acts on, and which recording of an event it means. CUPTI has activity records for this,
/// but turning them on slows every CUDA call, getters included, and before 12.8 they do not link a wait to its record.
namespace whywait::injector {

template <typename Handle>
Handle parameter_at(const CUpti_CallbackData& data, std::size_t offset) {
  void* handle = nullptr;
  std::memcpy(&handle, static_cast<const char*>(data.functionParams) + offset, sizeof handle);
  return static_cast<Handle>(handle);
}

/// On entering a call, since the event may be recorded again while it waits.
void note_awaited_record(const Api& api, const CUpti_CallbackData& data, CallEntry& entry);
/// On leaving a call that succeeded, which shows that its handles are valid. `captures_open` is whether any stream of
/// the process is being captured.
void note_ordering(const Api& api, const CUpti_CallbackData& data, bool captures_open, CallEntry& entry);

void note_new_context();
/// Where contexts were made before the recorder could count them.
void expect_several_contexts();
/// For when it is recorded on something other than a stream.
void forget_record(CUevent event);
/// For when records may have been missed.
void forget_all_records();
/// Its events go with it, and their handles are used again.
void forget_events_of_context(CUcontext context);
void forget_event(CUevent event);
/// Another process may record it at any time, so that no wait for it has a link.
void note_shared_event(CUevent event);

}  // namespace whywait::injector
