#include "analyzer/import/kineto/handler.hpp"

#include <algorithm>

#include "analyzer/import/limits.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::kineto {

std::span<const Handler::Meaning> Handler::meanings(Place place) {
  static constexpr Meaning kRoot[] = {
      {"traceEvents", Use::Array, {}, Place::Events},
      {"deviceProperties", Use::Array, {}, Place::Devices},
      {"distributedInfo", Use::Object, {}, Place::Distributed},
      {"WARNING", Use::Array, {}, Place::Log},
      {"baseTimeNanoseconds", Use::Number, Field::BaseTime},
      {"host_name", Use::Text, {}, {}, &Record::name},
      {"schemaVersion", Use::Mark, Field::HasSchema},
      {"metadata", Use::Object, {}, Place::Metadata},
      {"processes", Use::Mark, Field::HasProcesses},
      {"diff_format", Use::Mark, Field::HasVerdicts},
      {"check_format", Use::Mark, Field::HasVerdicts},
      {"budget_format", Use::Mark, Field::HasBudgets},
  };
  static constexpr Meaning kEvent[] = {
      {"ph", Use::Text, {}, {}, &Record::phase},
      {"cat", Use::Text, {}, {}, &Record::category},
      {"name", Use::Text, {}, {}, &Record::name},
      {"pid", Use::Number, Field::Pid},
      {"tid", Use::Thread, Field::Tid},
      {"ts", Use::Microseconds, Field::Start},
      {"dur", Use::Microseconds, Field::Duration},
      {"args", Use::Object, {}, Place::Args},
  };
  static constexpr Meaning kArgs[] = {
      {"correlation", Use::Number, Field::Correlation},
      {"cbid", Use::Number, Field::CallbackId},
      {"device", Use::Number, Field::Device},
      {"inDevice", Use::Number, Field::Device},  // Peer copies.
      {"context", Use::Number, Field::Context},
      {"inContext", Use::Number, Field::Context},
      {"stream", Use::Number, Field::Stream},
      {"registers per thread", Use::Number, Field::Registers},
      {"shared memory", Use::Number, Field::SharedBytes},
      {"grid", Use::Array, Field::GridX, Place::Triple},
      {"block", Use::Array, Field::BlockX, Place::Triple},
      {"channel", Use::Number, Field::Channel},
      {"channel_type", Use::Number, Field::ChannelType},
      {"priority", Use::Number, Field::Priority},
      {"bytes", Use::Number, Field::Bytes},
      {"wait_on_cuda_event_id", Use::Number, Field::Event},
      {"wait_on_cuda_event_record_corr_id", Use::Number, Field::Record},
      {"wait_on_stream", Use::Number, Field::RecordStream},
      {"event_id", Use::Number, Field::Event},
      {"name", Use::Text, {}, {}, &Record::label},
      {"Collective name", Use::Text, {}, {}, &Record::collective},
      {"dtype", Use::Text, {}, {}, &Record::element_type},
      {"Process Group Name", Use::Text, {}, {}, &Record::group_name},
      {"Process Group Ranks", Use::Text, {}, {}, &Record::group_ranks},
      {"In msg nelems", Use::Number, Field::ElementsIn},
      {"Out msg nelems", Use::Number, Field::ElementsOut},
      {"Group size", Use::Number, Field::GroupSize},
      {"Src Rank", Use::Number, Field::Peer},
      {"Dst Rank", Use::Number, Field::Peer},
      {"Seq", Use::Number, Field::Sequence},
  };
  static constexpr Meaning kDevice[] = {
      {"id", Use::Number, Field::Id},
      {"name", Use::Text, {}, {}, &Record::name},
      {"computeMajor", Use::Number, Field::ComputeMajor},
      {"computeMinor", Use::Number, Field::ComputeMinor},
      {"maxThreadsPerMultiprocessor", Use::Number, Field::ThreadsPerSm},
      {"regsPerMultiprocessor", Use::Number, Field::RegistersPerSm},
      {"sharedMemPerMultiprocessor", Use::Number, Field::SharedBytesPerSm},
      {"numSms", Use::Number, Field::Sms},
  };
  static constexpr Meaning kDistributed[] = {
      {"rank", Use::Number, Field::Rank},
      {"world_size", Use::Number, Field::WorldSize},
  };
  static constexpr Meaning kMetadata[] = {{"highres-ticks", Use::Mark, Field::HasHighResolutionTicks}};
  switch (place) {
    case Place::Root: return kRoot;
    case Place::Event: return kEvent;
    case Place::Args: return kArgs;
    case Place::Device: return kDevice;
    case Place::Distributed: return kDistributed;
    case Place::Metadata: return kMetadata;
    default: return {};
  }
}

void Handler::open(bool is_array) {
  input_.note_token();
  if (depth_ + skipped_depth_ >= limits::kJsonDepth) {
    throw model::InputError(format("nests its JSON deeper than the limit of {} levels", limits::kJsonDepth));
  }
  Place inside = Place::Outside;
  if (skipped_depth_ > 0) {
    // Nothing in a skipped value is of use.
  } else if (place() == Place::Outside) {
    inside = is_array ? Place::Events : Place::Root;
  } else if (!is_array && (place() == Place::Events || place() == Place::Devices)) {
    inside = place() == Place::Events ? Place::Event : Place::Device;
    record_.clear();
  } else if (place() != Place::Triple && meaning_ && meaning_->use == (is_array ? Use::Array : Use::Object)) {
    inside = meaning_->inside;
  }
  if (inside == Place::Outside) {
    ++skipped_depth_;
    return;
  }
  places_[++depth_] = inside;
  axis_ = 0;
  if (inside != Place::Triple) meaning_ = nullptr;
  found_events_ = found_events_ || (inside == Place::Events && depth_ > 1);
  if (inside == Place::Devices) header_.set(Field::HasDevices, 1);
}

bool Handler::close() {
  if (skipped_depth_ > 0) {
    --skipped_depth_;
    return true;
  }
  if (place() == Place::Event) {
    // A bare array is a trace only if it holds events.
    found_events_ = found_events_ || !record_.phase.empty();
    origin_.see(record_);
    if (visitor_.event) visitor_.event(record_);
  }
  if (place() == Place::Device && visitor_.device) visitor_.device(record_);
  meaning_ = nullptr;
  is_useless_ = false;
  --depth_;
  return visitor_.event || !origin_.is_known();
}

void Handler::find_meaning(std::string_view name) {
  for (const Meaning& meaning : meanings(place())) {
    if (meaning.key.size() == name.size() && std::ranges::mismatch(meaning.key, name).in1 == meaning.key.end()) {
      meaning_ = &meaning;
      if (meaning.use == Use::Mark) target().set(meaning.field, 1);
      return;
    }
  }
}

void Handler::take(std::string_view text, bool is_string) {
  if (place() == Place::Log && text.find("Exceeded max GPU buffer count") != std::string_view::npos) {
    header_.set(Field::StoppedEarly, 1);
  }
  if (!meaning_) return;
  Field field = meaning_->field;
  switch (meaning_->use) {
    case Use::Text:
      (target().*meaning_->text).assign(text);
      // Flows and instants are half of a trace.
      if (meaning_->text == &Record::phase) is_useless_ = !text.starts_with('X') && !text.starts_with('M');
      return;
    case Use::Thread:
      if (is_string && text.starts_with("stream ")) text.remove_prefix(7);
      break;
    case Use::Array:
      if (place() != Place::Triple || axis_ == 3) return;
      field = static_cast<Field>(static_cast<int>(field) + axis_++);
      break;
    case Use::Number:
    case Use::Microseconds: break;
    default: return;
  }
  if (const auto value = scaled_decimal(text, meaning_->use == Use::Microseconds ? 3 : 0)) target().set(field, *value);
}

}  // namespace whywait::import::kineto
