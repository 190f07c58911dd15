#include "analyzer/report/json/reader.hpp"

#include <rapidjson/document.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/filereadstream.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

constexpr unsigned kLenient =
    rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag | rapidjson::kParseFullPrecisionFlag;
constexpr int kDeepestJson = 32;

const rapidjson::Value& node_of(const void* value) {
  static const rapidjson::Value null;
  return value == nullptr ? null : *static_cast<const rapidjson::Value*>(value);
}

std::string string_of(const rapidjson::Value& value) { return {value.GetString(), value.GetStringLength()}; }

template <typename Handler>
rapidjson::ParseResult parse_file(const std::string& path, Handler& handler) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  std::vector<char> buffer(1 << 16);
  rapidjson::FileReadStream bytes(file.get(), buffer.data(), buffer.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::FileReadStream> decoded(bytes);
  return rapidjson::GenericReader<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>().Parse<kLenient>(decoded, handler);
}

/// Builds a document, but stops before nesting can exhaust the stack.
struct ShallowBuilder {
  rapidjson::Document& document;
  int depth = 0;

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's handler concept.
  bool Null() { return document.Null(); }
  bool Bool(bool value) { return document.Bool(value); }
  bool Int(int value) { return document.Int(value); }
  bool Uint(unsigned value) { return document.Uint(value); }
  bool Int64(std::int64_t value) { return document.Int64(value); }
  bool Uint64(std::uint64_t value) { return document.Uint64(value); }
  bool Double(double value) { return document.Double(value); }
  bool RawNumber(const char* text, unsigned size, bool copy) { return document.RawNumber(text, size, copy); }
  bool String(const char* text, unsigned size, bool copy) { return document.String(text, size, copy); }
  bool Key(const char* text, unsigned size, bool copy) { return document.Key(text, size, copy); }
  bool StartObject() { return ++depth <= kDeepestJson && document.StartObject(); }
  bool EndObject(unsigned size) { return --depth, document.EndObject(size); }
  bool StartArray() { return ++depth <= kDeepestJson && document.StartArray(); }
  bool EndArray(unsigned size) { return --depth, document.EndArray(size); }
  // NOLINTEND(readability-identifier-naming)
};

struct FirstKey : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FirstKey> {
  std::string key;

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's handler concept.
  static bool Default() { return false; }
  static bool StartObject() { return true; }
  bool Key(const char* text, unsigned size, bool /*copy*/) { return key.assign(text, size), false; }
  // NOLINTEND(readability-identifier-naming)
};

void copy_value(const rapidjson::Value& value, JsonWriter& json) {
  if (value.IsArray())
    return json.array(value.GetArray(), [&](const rapidjson::Value& item) { copy_value(item, json); });
  if (value.IsObject()) {
    return json.object([&] {
      for (const auto& member : value.GetObject()) copy_value(member.value, json.key(string_of(member.name)));
    });
  }
  if (value.IsString()) return json.value(string_of(value));
  if (value.IsBool()) return json.value(value.GetBool());
  if (value.IsInt64()) return json.value(value.GetInt64());
  if (value.IsUint64()) return json.value(value.GetUint64());
  value.IsNumber() ? json.value(value.GetDouble()) : json.null();
}

}  // namespace

void JsonValue::read_file(const std::string& path, const std::function<void(const JsonValue&)>& use) try {
  rapidjson::Document document;
  rapidjson::ParseResult result;
  auto parse = [&](rapidjson::Document& target) {
    ShallowBuilder builder{target};
    result = parse_file(path, builder);
    return !result.IsError();
  };
  document.Populate(parse);
  if (result.Code() == rapidjson::kParseErrorTermination) throw model::InputError("is nested too deeply");
  if (result.IsError())
    throw model::InputError(
        format("is not valid JSON at byte {}: {}", result.Offset(), GetParseError_En(result.Code())));
  use({static_cast<const rapidjson::Value*>(&document), ""});
} catch (const model::InputError& error) {
  throw model::InputError(format("{}: {}", path, error.what()));
}

void JsonValue::read_text(const std::string& text, const std::function<void(const JsonValue&)>& use) {
  rapidjson::Document document;
  document.Parse<kLenient>(text.c_str());
  use({static_cast<const rapidjson::Value*>(&document), ""});
}

std::string JsonValue::first_key(const std::string& path) try {
  FirstKey handler;
  parse_file(path, handler);
  return handler.key;
} catch (const model::InputError&) {
  return "";
}

JsonValue::operator bool() const { return !node_of(value_).IsNull(); }

void JsonValue::refuse(std::string_view problem) const {
  throw model::InputError(format("{} {}", path_.empty() ? "the document" : path_, problem));
}

JsonValue JsonValue::operator[](std::string_view key) const {
  std::string path = format("{}{}{}", path_, path_.empty() ? "" : ".", key);
  if (!*this) return {nullptr, std::move(path)};
  const rapidjson::Value& object = node_of(value_);
  if (!object.IsObject()) refuse("must be an object");
  const auto found = object.FindMember(rapidjson::Value(rapidjson::StringRef(key.data(), key.size())));
  return {found == object.MemberEnd() ? nullptr : &found->value, std::move(path)};
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> all;
  if (!*this) return all;
  if (!node_of(value_).IsArray()) refuse("must be a list");
  for (const rapidjson::Value& item : node_of(value_).GetArray())
    all.push_back({&item, format("{}[{}]", path_, all.size())});
  return all;
}

std::vector<std::string> JsonValue::keys() const {
  std::vector<std::string> all;
  if (!*this) return all;
  if (!node_of(value_).IsObject()) refuse("must be an object");
  for (const auto& member : node_of(value_).GetObject()) all.push_back(string_of(member.name));
  std::set<std::string_view> seen;
  for (const std::string& key : all) {
    if (!seen.insert(key).second) (*this)[key].refuse("is given twice");
  }
  return all;
}

std::string JsonValue::text() const {
  if (*this && !node_of(value_).IsString()) refuse("must be a text");
  return *this ? string_of(node_of(value_)) : "";
}

std::vector<std::string> JsonValue::texts() const {
  std::vector<std::string> all;
  for (const JsonValue& item : items()) all.push_back(item.text());
  return all;
}

std::string JsonValue::text_or_number() const {
  return node_of(value_).IsNumber() ? format("{}", node_of(value_).GetDouble()) : text();
}

bool JsonValue::boolean() const {
  if (!node_of(value_).IsBool()) refuse("must be true or false");
  return node_of(value_).GetBool();
}

double JsonValue::real() const {
  if (!node_of(value_).IsNumber() || node_of(value_).GetDouble() < 0) refuse("must be a number, 0 or more");
  return node_of(value_).GetDouble();
}

std::int64_t JsonValue::time() const {
  const rapidjson::Value& value = node_of(value_);
  if (!value.IsInt64() || value.GetInt64() < -model::kMaxTime || value.GetInt64() > model::kMaxTime)
    refuse("must be a whole number");
  return value.GetInt64();
}

std::int64_t JsonValue::whole(std::int64_t most) const {
  const rapidjson::Value& value = node_of(value_);
  if (!value.IsInt64() || value.GetInt64() < 0 || value.GetInt64() > most)
    refuse(format("must be a whole number from 0 to {}", most));
  return value.GetInt64();
}

void JsonValue::write(JsonWriter& json) const { copy_value(node_of(value_), json); }

}  // namespace whywait::report
