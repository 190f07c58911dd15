#pragma once

#include "analyzer/import/draft/draft.hpp"
#include "analyzer/import/kineto/events.hpp"

/// What each kind of Kineto event adds to a draft.
namespace whywait::import::kineto {

/// An event record that a wait or sync names.
struct NamedRecord {
  Correlation correlation = 0;
  StreamId stream = kNone;
  Time wait = 0;
};

/// Kernels, copies and memsets.
class Operations {
 public:
  explicit Operations(Draft& draft) : draft_(draft) {}

  void add(const Record& event, model::Operation operation);
  void add_copy(const Record& event, model::Operation operation);
  /// Gives each stream the priority that most of its kernels have, since a launch may ask for one of its own.
  void set_priorities();

 private:
  Draft& draft_;
  Interner<4> channels_;
  std::map<StreamId, std::map<int, std::size_t>> kernels_by_priority_;
};

void add_device(Draft& draft, const Record& properties);
void add_sync(Draft& draft, const Record& event, std::vector<NamedRecord>& records);
/// Gives the named records their streams, and stands in for those whose calls the profiler left out.
void add_event_records(Draft& draft, std::vector<NamedRecord> records);

std::string_view call_name(const Record& event);

}  // namespace whywait::import::kineto
