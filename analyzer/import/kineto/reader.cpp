#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/kineto/collectives.hpp"
#include "analyzer/import/kineto/frames.hpp"
#include "analyzer/import/kineto/origin.hpp"
#include "analyzer/import/kineto/records.hpp"
#include "analyzer/import/readers.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {
namespace {

using kineto::Category;
using kineto::Field;
using kineto::Record;

class KinetoReader {
 public:
  model::Process read(const std::string& path, const Progress& progress) {
    const Record header = kineto::parse_trace(
        path,
        {[&](const Record& device) { kineto::add_device(draft_, device); }, [&](const Record& event) { visit(event); }},
        progress);
    model::Process& process = draft_.process;
    if (process.ops.size() == 0) {
      throw NoGpuActivity(draft_.flaws[Flaw::Incomplete] > 0
                              ? "has no GPU operation with a usable time, device and stream"
                              : "has no GPU activity: no kernel, copy or memset. Profile with ProfilerActivity.CUDA");
    }
    process.identity.source = model::Source::Kineto;
    process.identity.rank = rank_number(header[Field::Rank]);
    process.identity.world_size = positive_count(header[Field::WorldSize]);
    process.identity.host = as_valid_utf8(header.name);
    if (header[Field::StoppedEarly]) {
      process.complete = false;
      process.warnings.emplace_back("The profiler ran out of buffers and stopped recording the GPU early.");
    }
    // Without a base, times are Unix times already.
    process.origin_ns = unix_time(header[Field::BaseTime]).value_or(0);
    if (const auto pid = process.identity.pid) {
      process.identity.command = process_names_[*pid];
      for (const auto& [key, name] : thread_names_) {
        if (key.first == *pid) draft_.thread_names[key.second] = name;
      }
    }
    // The profiler gives peers their ranks in the whole job.
    for (MessageNote& note : draft_.messages) note.message.rank = process.identity.rank;
    operations_.set_priorities();
    kineto::add_event_records(draft_, std::move(records_));
    return assemble(std::move(draft_));
  }

 private:
  void visit(const Record& event) {
    if (event.phase == std::string_view("M")) return visit_metadata(event);
    const Category category = category_of(event);
    if (category == Category::Ignored) return;
    const auto start = event[Field::Start], length = event[Field::Duration];
    Time end = 0;
    // CUPTI gives zeros when it runs out of device memory.
    if (!start || !length || __builtin_add_overflow(*start, *length, &end) ||
        (*start == 0 && end == 0 && category <= Category::Memset)) {
      return draft_.flaws.count(Flaw::Incomplete);
    }
    const auto thread = [&] { return draft_.thread(event[Field::Tid].value_or(0)); };
    switch (category) {
      case Category::Kernel: return visit_kernel(event, {.start = *start, .end = end});
      case Category::Copy: return operations_.add_copy(event, {.start = *start, .end = end});
      case Category::Memset:
        return operations_.add(
            event, {.start = *start, .end = end, .kind = model::OpKind::Memset, .memory = model::MemoryKind::Device});
      case Category::Call: return visit_call(event, {*start, end, thread()});
      case Category::Sync: return kineto::add_sync(draft_, event, records_);
      case Category::Operator:
        if (!event.name.starts_with("ProfilerStep#")) return visit_scope(event, {*start, end, thread()}, false);
        [[fallthrough]];  // Older traces have no category for annotations.
      case Category::Range:
        if (kineto::is_pytorchs_annotation(event.name)) visit_scope(event, {*start, end, thread()}, false);
        return draft_.add_range({*start, end, draft_.text(plain_range_name(event.name)), thread()});
      case Category::Python: return visit_scope(event, {*start, end, thread()}, true);
      case Category::Overhead:
        return draft_.add_overhead(
            {*start, end, event[Field::Tid] > 0 ? thread() : kNone, overhead_kind_of(event.name)});
      case Category::Ignored: return;
    }
  }

  void visit_metadata(const Record& event) {
    const std::int64_t pid = event[Field::Pid].value_or(-1);
    if (event.name == "process_name") process_names_[pid] = as_valid_utf8(event.label);
    if (event.name == "thread_name") thread_names_[{pid, event[Field::Tid].value_or(0)}] = draft_.text(event.label);
  }

  void visit_kernel(const Record& event, model::Operation operation) {
    const KernelName& name = kernels_.get(event.name, [&](std::string_view text) { return draft_.kernel(text); });
    operation.name = name.name;
    operation.kind = name.kind;
    const auto at = [&](Field field) { return event[field].value_or(0); };
    operation.launch =
        draft_.launch({at(Field::GridX), at(Field::GridY), at(Field::GridZ), at(Field::BlockX), at(Field::BlockY),
                       at(Field::BlockZ), at(Field::Registers), at(Field::SharedBytes), 0});
    operations_.add(event, operation);
    if (name.kind == model::OpKind::Collective) kineto::add_collective(draft_, event, {operation.start, operation.end});
  }

  void visit_call(const Record& event, const model::Call& call) {
    if (event.name.starts_with("hip"))
      throw model::InputError("is a trace of an AMD GPU; whywait reads CUDA traces only");
    std::optional<std::int64_t>& pid = draft_.process.identity.pid;
    if (pid && event[Field::Pid] && pid != event[Field::Pid]) {
      throw model::InputError(
          format("merges the traces of processes {} and {}; give each rank's own file", *pid, *event[Field::Pid]));
    }
    if (!pid) pid = event[Field::Pid];
    draft_.add_call(call, draft_.api(kineto::call_name(event)), event[Field::Correlation].value_or(0));
  }

  void visit_scope(const Record& event, Scope scope, bool python) {
    draft_.add_event({scope.start, scope.end, event[Field::Tid].value_or(0)}, python);
    const std::string_view plain = python ? kineto::without_address(event.name) : event.name;
    scope.frame = (python ? python_frames_ : operator_frames_).get(plain, [&](std::string_view name) -> Index {
      const auto frame = python ? kineto::python_frame(draft_, name)
                                : model::Frame{.kind = model::FrameKind::Operator, .function = draft_.text(name)};
      if (!frame) return kNone;
      draft_.scope_frames.push_back(*frame);
      return static_cast<Index>(draft_.scope_frames.size() - 1);
    });
    if (scope.frame != kNone) draft_.add_scope(scope);
  }

  Draft draft_;
  kineto::Operations operations_{draft_};
  TextCache<KernelName> kernels_;
  TextCache<Index> python_frames_, operator_frames_;
  std::vector<kineto::NamedRecord> records_;
  std::map<std::int64_t, std::string> process_names_;
  std::map<std::pair<std::int64_t, std::int64_t>, StringId> thread_names_;
};

void take_rank(const Record& header, TraceFile& file) {
  file.rank = rank_number(header[Field::Rank]);
  file.world_size = positive_count(header[Field::WorldSize]);
}

}  // namespace

void describe_kineto(TraceFile& file) { take_rank(kineto::parse_trace(file.path, {}, {}), file); }

void describe_kineto_by_its_end(TraceFile& file) { take_rank(kineto::find_late_rank(file.path), file); }

model::Process read_kineto(const std::string& path, const Progress& progress) {
  return KinetoReader().read(path, progress);
}

}  // namespace whywait::import
