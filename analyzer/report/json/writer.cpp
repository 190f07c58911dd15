#include "analyzer/report/json/writer.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>

namespace whywait::report {

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> compact{buffer};
  rapidjson::PrettyWriter<rapidjson::StringBuffer> pretty{buffer};
  bool indented = true;

  template <typename Write>
  void with_writer(Write write) {
    indented ? write(pretty) : write(compact);
  }
};

JsonWriter::JsonWriter(bool indented) : state_(std::make_unique<State>()) {
  state_->indented = indented;
  state_->pretty.SetIndent(' ', 1);
}

JsonWriter::~JsonWriter() = default;

std::string JsonWriter::take() {
  state_->buffer.Put('\n');
  return {state_->buffer.GetString(), state_->buffer.GetSize()};
}

std::size_t JsonWriter::discard() {
  const std::size_t size = state_->buffer.GetSize();
  state_->buffer.Clear();
  return size;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  return *this;
}

void JsonWriter::null() {
  state_->with_writer([](auto& writer) { writer.Null(); });
}

void JsonWriter::open(char bracket) {
  state_->with_writer([&](auto& writer) { bracket == '{' ? writer.StartObject() : writer.StartArray(); });
}

void JsonWriter::close(char bracket) {
  state_->with_writer([&](auto& writer) { bracket == '}' ? writer.EndObject() : writer.EndArray(); });
}

void JsonWriter::boolean(bool item) {
  state_->with_writer([&](auto& writer) { writer.Bool(item); });
}

void JsonWriter::real(double item) {
  state_->with_writer([&](auto& writer) { std::isfinite(item) ? writer.Double(item) : writer.Null(); });
}

void JsonWriter::natural(std::uint64_t item) {
  state_->with_writer([&](auto& writer) { writer.Uint64(item); });
}

void JsonWriter::integer(std::int64_t item) {
  state_->with_writer([&](auto& writer) { writer.Int64(item); });
}

void JsonWriter::text(std::string_view item) {
  // A path may hold any bytes, and JSON only UTF-8.
  const auto write = [&](std::string_view utf8) {
    state_->with_writer([&](auto& writer) {
      writer.String(utf8.empty() ? "" : &utf8.front(), static_cast<rapidjson::SizeType>(utf8.size()));
    });
  };
  if (std::ranges::all_of(item, [](unsigned char byte) { return byte < 0x80; })) return write(item);
  std::string valid;
  while (!item.empty()) {
    rapidjson::MemoryStream bytes(item.data(), item.size());
    unsigned character = 0;
    const bool decoded = rapidjson::UTF8<>::Decode(bytes, &character);
    valid.append(decoded ? item.substr(0, bytes.Tell()) : "\ufffd");
    item.remove_prefix(decoded ? bytes.Tell() : 1);
  }
  write(valid);
}

}  // namespace whywait::report
