#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "analyzer/import/kineto/handler.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::kineto {
namespace {

struct TokenAdapter : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TokenAdapter> {
  explicit TokenAdapter(Handler& to) : handler(to) {}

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
  bool StartObject() {
    handler.open(false);
    return true;
  }
  bool StartArray() {
    handler.open(true);
    return true;
  }
  bool EndObject(rapidjson::SizeType) { return handler.close(); }
  bool EndArray(rapidjson::SizeType) { return handler.close(); }

  Handler& handler;
};

// Numbers stay text, since a double would lose the nanoseconds. Python writes NaN, and Kineto has left a comma at the
// end of a list.
constexpr unsigned kParseFlags =
    rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;

// This flag means nothing to a single token, and so selects RapidJSON's own code in place of the shortcuts below.
constexpr unsigned kWithoutShortcut = kParseFlags | rapidjson::kParseStopWhenDoneFlag;

}  // namespace
}  // namespace whywait::import::kineto

/// A third of a trace is indentation.
template <>
[[gnu::always_inline]] inline void rapidjson::SkipWhitespace(whywait::import::kineto::Input& is) {
  is.skip_whitespace();
}

/// RapidJSON copies each string and number byte by byte. Nearly all can be used where they lie.
template <>
template <>
[[gnu::always_inline]] inline void rapidjson::Reader::ParseString<whywait::import::kineto::kParseFlags>(
    whywait::import::kineto::Input& is, whywait::import::kineto::TokenAdapter& handler, bool isKey) {
  const auto text = is.take_plain_string();
  if (!text) return ParseString<whywait::import::kineto::kWithoutShortcut>(is, handler, isKey);
  isKey ? handler.handler.key(*text) : handler.handler.scalar(*text, true);
}

template <>
template <>
[[gnu::always_inline]] inline void rapidjson::Reader::ParseNumber<whywait::import::kineto::kParseFlags>(
    whywait::import::kineto::Input& is, whywait::import::kineto::TokenAdapter& handler) {
  const auto text = is.take_plain_number();
  if (!text) return ParseNumber<whywait::import::kineto::kWithoutShortcut>(is, handler);
  handler.handler.scalar(*text, false);
}

namespace whywait::import::kineto {
namespace {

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

/// Returns false if it stopped before the end, as the visitor asked.
bool parse_document(Input& input, Handler& handler) {
  TokenAdapter adapter(handler);
  const rapidjson::ParseResult result = parse_tokens(input, adapter);
  if (result.Code() == rapidjson::kParseErrorTermination) return false;
  if (result.Code() == rapidjson::kParseErrorDocumentEmpty && input.exhausted())
    throw NotATrace(NotATrace::Kind::Unknown, "is empty");
  if (result.IsError() && input.exhausted()) {
    throw model::InputError(
        format("is truncated: its JSON breaks off after {}; copy or save it again", count_text(input.Tell(), "byte")));
  }
  if (!result.IsError() && input.exhausted()) return true;
  std::string reason = result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "A zero byte follows its end.";
  reason.pop_back();
  const std::string text =
      format("is not valid JSON at byte {}: {}", result.IsError() ? result.Offset() : input.Tell(), reason);
  // Logs hold one document a line, and settings may hold comments.
  if (!handler.looks_like_a_trace()) throw NotATrace(NotATrace::Kind::Unrelated, text);
  throw model::InputError(text);
}

const char* describe_other_json(const Record& header) {
  if (header[Field::HasVerdicts]) return "is the output of whywait diff or check, not a trace";
  if (header[Field::HasBudgets]) return "is a budget file, not a trace; give it to whywait check with --budgets";
  if (header[Field::HasProcesses]) return "is a saved result or other JSON, not a trace: it has no traceEvents";
  return "is JSON, but not a Kineto trace: it has no traceEvents";
}

}  // namespace

Record parse_trace(const std::string& path, const Visitor& visitor, const Progress& progress) {
  Input input(path, progress);
  Handler handler(visitor, input);
  try {
    if (!parse_document(input, handler)) return handler.header();
  } catch (const NotATrace&) {
    throw;
  } catch (const model::InputError& error) {
    if (handler.looks_like_a_trace()) throw;
    throw NotATrace(NotATrace::Kind::Unknown, error.what());
  }
  if (!handler.found_events()) throw NotATrace(NotATrace::Kind::Unrelated, describe_other_json(handler.header()));
  handler.origin().require_kineto(handler.header());
  return handler.header();
}

}  // namespace whywait::import::kineto
