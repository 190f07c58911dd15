#include "analyzer/report/json/reader.hpp"

#include <rapidjson/document.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <zlib.h>

#include <cerrno>
#include <cmath>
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

/// The bytes of a file, inflated if it is gzipped, as a RapidJSON input stream.
class JsonBytes {
 public:
  using Ch = char;

  explicit JsonBytes(const std::string& path) : file_(gzopen(path.c_str(), "rbe"), gzclose), buffer_(1 << 16) {
    if (!file_ && path == "-") throw model::InputError("is standard input; give a file's name, or /dev/stdin");
    if (!file_) refuse_unreadable();
    refill();
  }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's stream concept.
  Ch Peek() const { return next_ < count_ ? buffer_[next_] : '\0'; }
  Ch Take() {
    const Ch byte = Peek();
    if (count_ > 0 && ++next_ == count_) refill();
    return byte;
  }
  std::size_t Tell() const { return before_ + next_; }
  const Ch* Peek4() const { return next_ + 4 <= count_ ? &buffer_[next_] : nullptr; }
  // NOLINTEND(readability-identifier-naming)

 private:
  // A document is held in memory. Real ones expand some 20 times.
  static constexpr std::size_t kMostExpansion = 300, kUncheckedBytes = 64 << 20;

  [[noreturn]] static void refuse_unreadable() {
    throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  }

  void refill() {
    before_ += count_;
    const int count = gzread(file_.get(), buffer_.data(), buffer_.size());
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_ERRNO) refuse_unreadable();
    if (code != Z_OK) throw model::InputError("is a damaged or truncated gzip file; copy or save it again");
    if (before_ > kUncheckedBytes && before_ / kMostExpansion > static_cast<std::size_t>(gzoffset(file_.get())))
      throw model::InputError(format("expands more than the limit of {} times; unpack it first", kMostExpansion));
    next_ = 0;
    count_ = count;
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<Ch> buffer_;
  std::size_t before_ = 0, next_ = 0, count_ = 0;
};

template <typename Handler>
rapidjson::ParseResult parse_file(const std::string& path, Handler& handler) {
  JsonBytes bytes(path);
  rapidjson::AutoUTFInputStream<unsigned, JsonBytes> decoded(bytes);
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

struct OutermostKeys : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, OutermostKeys> {
  explicit OutermostKeys(const std::function<bool(std::string_view)>& visitor) : see(visitor) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's handler concept.
  bool Key(const char* text, unsigned size, bool /*copy*/) { return depth > 1 || see({text, size}); }
  bool StartObject() { return ++depth <= kDeepestJson; }
  bool EndObject(unsigned /*size*/) { return --depth, true; }
  bool StartArray() { return depth > 0 && StartObject(); }
  bool EndArray(unsigned size) { return EndObject(size); }
  // NOLINTEND(readability-identifier-naming)

  const std::function<bool(std::string_view)>& see;
  int depth = 0;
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

void JsonValue::scan_keys(const std::string& path, const std::function<bool(std::string_view)>& see) try {
  OutermostKeys handler(see);
  parse_file(path, handler);
} catch (const model::InputError&) {
  // Reading it will say what is wrong.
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

/// Tools that hold numbers as doubles, such as jq, may write a whole one as 1.7e+18.
std::optional<std::int64_t> JsonValue::integer() const {
  const rapidjson::Value& value = node_of(value_);
  if (value.IsInt64()) return value.GetInt64();
  if (!value.IsDouble() || std::abs(value.GetDouble()) >= 0x1p63 || std::trunc(value.GetDouble()) != value.GetDouble())
    return std::nullopt;
  return static_cast<std::int64_t>(value.GetDouble());
}

std::int64_t JsonValue::time() const {
  const auto number = integer();
  if (!number || *number < -model::kMaxTime || *number > model::kMaxTime) refuse("must be a whole number");
  return *number;
}

std::int64_t JsonValue::whole(std::int64_t most) const {
  const auto number = integer();
  if (!number || *number < 0 || *number > most) refuse(format("must be a whole number from 0 to {}", most));
  return *number;
}

void JsonValue::write(JsonWriter& json) const { copy_value(node_of(value_), json); }

}  // namespace whywait::report
