#pragma once

#include <span>

#include "analyzer/import/kineto/events.hpp"
#include "analyzer/import/kineto/input.hpp"
#include "analyzer/import/kineto/origin.hpp"

namespace whywait::import::kineto {

/// Turns the parser's tokens into records, skipping whatever it does not know.
class Handler {
 public:
  Handler(const Visitor& visitor, Input& input) : visitor_(visitor), input_(input) {}

  const Record& header() const { return header_; }
  bool found_events() const { return found_events_; }
  /// By what has been parsed so far.
  bool looks_like_a_trace() const { return found_events_ || header_[Field::HasSchema] || header_[Field::HasDevices]; }
  const Origin& origin() const { return origin_; }

  void open(bool is_array);
  /// Returns false to stop the parser.
  bool close();
  void key(std::string_view name) {
    input_.note_token();
    if (skipped_depth_ > 0) return;
    meaning_ = nullptr;
    if (!is_useless_) find_meaning(name);
  }
  /// A number, or a string, which older traces use for some numbers.
  void scalar(std::string_view text, bool is_string) {
    input_.note_token();
    if (skipped_depth_ == 0 && (meaning_ != nullptr || place() == Place::Log)) take(text, is_string);
  }
  void other() { input_.note_token(); }

 private:
  enum class Place : std::uint8_t {
    Outside,
    Root,
    Events,
    Event,
    Args,
    Triple,
    Devices,
    Device,
    Distributed,
    Log,
    Metadata
  };
  enum class Use : std::uint8_t { Skip, Mark, Number, Microseconds, Thread, Text, Object, Array };

  /// What the value after a key is for.
  struct Meaning {
    std::string_view key;
    Use use = Use::Skip;
    Field field{};
    Place inside{};
    std::string Record::*text = nullptr;
  };

  static std::span<const Meaning> meanings(Place place);
  void find_meaning(std::string_view name);
  void take(std::string_view text, bool is_string);
  Place place() const { return places_[depth_]; }
  Record& target() { return place() == Place::Root || place() >= Place::Distributed ? header_ : record_; }

  const Visitor& visitor_;
  Input& input_;
  Record header_, record_;
  Origin origin_;
  std::array<Place, 8> places_{};
  int depth_ = 0;
  int skipped_depth_ = 0;
  const Meaning* meaning_ = nullptr;
  int axis_ = 0;
  bool found_events_ = false;
  bool is_useless_ = false;  // The rest of this event, by its phase.
};

}  // namespace whywait::import::kineto
