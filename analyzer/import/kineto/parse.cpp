#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "analyzer/import/kineto/handler.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/text.hpp"

/// A third of a trace is indentation.
template <>
inline void rapidjson::SkipWhitespace(whywait::import::kineto::Input& is) {
  is.skip_whitespace();
}

namespace whywait::import::kineto {
namespace {

struct TokenAdapter : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TokenAdapter> {
  explicit TokenAdapter(Handler& to, bool only_header) : handler(to), stops_at_events(only_header) {}

  bool Default() {
    handler.other();
    return true;
  }
  bool RawNumber(const char* text, rapidjson::SizeType length, bool) {
    handler.scalar({text, length}, false);
    return true;
  }
  bool String(const char* text, rapidjson::SizeType length, bool) {
    handler.scalar({text, length}, true);
    return true;
  }
  bool Key(const char* text, rapidjson::SizeType length, bool) {
    handler.key({text, length});
    return true;
  }
  bool StartObject() { return handler.open(false); }
  bool StartArray() { return handler.open(true); }
  bool EndObject(rapidjson::SizeType) {
    handler.close();
    return !(stops_at_events && handler.found_events());
  }
  bool EndArray(rapidjson::SizeType) {
    handler.close();
    return true;
  }

  Handler& handler;
  bool stops_at_events;
};

// Numbers stay text, since a double would lose the nanoseconds. Python writes NaN, and Kineto has left a comma at the
// end of a list.
constexpr unsigned kParseFlags =
    rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;

rapidjson::ParseResult parse_tokens(Input& input, TokenAdapter& adapter) {
  // UTF-8 goes undecoded, which is faster and lets a name with stray bytes through.
  const std::string_view head(input.Peek4() ? input.Peek4() : "    ", 4);
  if (head.starts_with("\xef\xbb\xbf")) {
    for (int byte = 0; byte < 3; ++byte) input.Take();
  }
  if (head.find('\0') == std::string_view::npos) return rapidjson::Reader().Parse<kParseFlags>(input, adapter);
  rapidjson::AutoUTFInputStream<unsigned, Input> decoded(input);
  return rapidjson::GenericReader<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>().Parse<kParseFlags>(decoded,
                                                                                                        adapter);
}

}  // namespace

Record parse_trace(const std::string& path, const Visitor& visitor, const Progress& progress) {
  Input input(path, progress);
  Handler handler(visitor, input);
  TokenAdapter adapter(handler, !visitor.event);
  const rapidjson::ParseResult result = parse_tokens(input, adapter);
  if (result.Code() == rapidjson::kParseErrorTermination) return handler.header();
  if (result.Code() == rapidjson::kParseErrorDocumentEmpty && input.exhausted()) throw NotATrace("is empty");
  if (result.IsError() && input.exhausted()) {
    throw model::InputError(
        format("is truncated: its JSON breaks off after {}; copy or save it again", count_text(input.Tell(), "byte")));
  }
  if (result.IsError() || !input.exhausted()) {
    std::string reason = result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "A zero byte follows its end.";
    reason.pop_back();
    throw model::InputError(
        format("is not valid JSON at byte {}: {}", result.IsError() ? result.Offset() : input.Tell(), reason));
  }
  if (!handler.found_events()) throw NotATrace("is JSON, but not a Kineto trace: it has no traceEvents");
  return handler.header();
}

}  // namespace whywait::import::kineto
