#pragma once

#include <map>

#include "analyzer/import/draft/flaws.hpp"
#include "analyzer/import/draft/interner.hpp"
#include "analyzer/import/draft/values.hpp"
#include "analyzer/model/process.hpp"

namespace whywait::import {

using model::CallId;
using model::IdRange;
using model::Index;
using model::kNone;
using model::OpId;
using model::StreamId;
using model::StringId;
using model::Table;
using model::ThreadId;
using model::Time;

/// CUPTI's number for a call, shared by the records that the call caused. It wraps and repeats. Zero is none.
using Correlation = std::uint32_t;

/// A device, context or stream number that a record does not give.
inline constexpr std::int64_t kUnstated = -1;

/// What a source says, in a record apart from the call, about a sync, query, stream wait or event record.
struct SyncNote {
  std::optional<Time> time;  // Some moment of the call; tells repeats of a correlation id apart.
  Correlation correlation = 0;
  StreamId stream = kNone;      // From Draft::stream, perhaps with only the context stated.
  std::uint32_t event = 0;      // Reused when the event is recorded again. Zero is none.
  std::uint32_t recording = 0;  // Which recording of the event. Zero is none.
  Correlation record = 0;       // The EventRecord call, where the source names it.
  bool context_only = false;    // Set by Draft: `stream` is just some stream of the stated context.
};

/// A Python function or an operator that was running on a thread.
struct Scope {
  Time start = 0;
  Time end = 0;
  ThreadId thread = kNone;
  Index frame = kNone;  // A row of Draft::scope_frames.
};

/// Something that the PyTorch profiler timed on the host, whether or not it makes a scope.
struct TimedEvent {
  Time start = 0;
  Time end = 0;
  std::int64_t thread = 0;  // The source's number.
};

/// A message, and what tells its kernel or its calls. Threads have the source's numbers.
struct MessageNote {
  enum class Clue : std::uint8_t {
    NextLaunch,  // Of that thread, after the start.
    MpiCalls,    // One begins at the start, and one ends at the end.
    Kernel,      // It has these times.
  };
  model::Message message;
  Clue clue = Clue::NextLaunch;
  model::Interval when;
  std::int64_t thread = 0, done_thread = 0;
};

struct StreamFacts {
  StringId name = 0;
  model::StreamKind kind = model::StreamKind::Unknown;
  std::optional<int> priority;
};

struct GreenContext {
  std::int64_t parent = 0;
  std::optional<int> sm_count;
};

struct KernelName {
  StringId name = 0;
  model::OpKind kind = model::OpKind::Compute;
};

struct ApiName {
  Index api = kNone;
  bool getter = false;
};

/// One process as a reader finds it: in any order, in the source's clock, and with nothing linked or checked.
/// `assemble` turns it into a Process that holds the model's invariants.
class Draft {
 public:
  /// The end of a range, call or operation that had none when the trace stopped, and the start of an
  /// operation that had none either. Both become the trace's last moment.
  static constexpr Time kOpenEnd = (Time{1} << 62) - 1;

  /// Streams are numbered by `stream`, threads by `thread` and migrations' devices by ordinal until assembly.
  model::Process process;
  Flaws flaws;
  Table<OpId, Correlation> op_correlations;
  Table<CallId, Correlation> call_correlations;
  std::vector<SyncNote> notes;
  std::vector<MessageNote> messages;
  std::vector<Scope> scopes;
  std::vector<model::Frame> scope_frames;
  std::vector<TimedEvent> operator_events, python_events;
  Interner<3, StreamId> stream_keys;  // Device, context, stream.
  Interner<1, ThreadId> thread_keys;
  std::map<std::int64_t, model::Device> device_facts;                         // By ordinal.
  std::map<std::pair<std::int64_t, std::int64_t>, StreamFacts> stream_facts;  // By context and stream.
  std::map<std::int64_t, GreenContext> green_contexts;
  std::map<std::int64_t, StringId> thread_names;
  std::optional<Time> last_alive;  // The last moment at which the recorder is known to have run.

  StreamId stream(std::int64_t device, std::int64_t context, std::int64_t id) {
    return stream_keys.intern({device, context, id});
  }
  ThreadId thread(std::int64_t id) { return thread_keys.intern({id}); }

  /// Growing the columns instead would touch twice the memory. Room that stays unused costs none.
  void reserve(std::size_t operations, std::size_t calls, std::size_t sync_notes);

  StringId text(std::string_view bytes);
  KernelName kernel(std::string_view name);
  ApiName api(std::string_view name);
  /// From grid and block (three each), registers, shared bytes and whether it is cooperative. kNone for a geometry
  /// that CUDA would have rejected.
  Index launch(const std::array<std::int64_t, 9>& configuration);

  /// Its stream must state the device.
  void add_operation(model::Operation operation, std::int64_t correlation);
  /// Drops a getter unless it was slow, as when it starts the context or loads a module, or it reports a fault.
  void add_call(model::Call call, ApiName name, std::int64_t correlation);
  void add_range(model::Range range);
  void add_overhead(model::Overhead overhead);
  void add_migration(model::Migration migration);
  void add_scope(Scope scope);
  void add_event(TimedEvent event, bool python);
  void add_span(model::HostSpan span);
  void add_child(model::ChildSample child);
  void add_note(SyncNote note);
  void add_message(MessageNote note);

 private:
  void repair_times(Time& start, Time& end);

  TextCache<StringId> repaired_;
  TextCache<ApiName> apis_;
  Interner<9> launch_keys_;
};

/// The draft must hold an operation.
model::Process assemble(Draft draft);

}  // namespace whywait::import
