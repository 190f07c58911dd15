#include <algorithm>

#include "analyzer/import/kineto/events.hpp"
#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

class Kineto : public TraceTest {
 protected:
  Process read_text(const std::string& text) const { return read_one(write("other.json", text)); }
  std::string refuse_text(const std::string& text) const { return refusal(write("other.json", text)); }

  const std::string document = kineto_document(kKinetoEvents);
};

TEST(KinetoNumbers, KeepEveryNanosecond) {
  using kineto::scaled_decimal;
  EXPECT_EQ(scaled_decimal("1712867402348256.001", 3), 1712867402348256001);
  EXPECT_EQ(scaled_decimal("1.712867402348256E+15", 3), 1712867402348256000);
  EXPECT_EQ(scaled_decimal("1.0009999999999998899", 3), 1001);
  EXPECT_EQ(scaled_decimal("5e-3", 3), 5);
  EXPECT_EQ(scaled_decimal("-2.5", 3), -2500);
  EXPECT_EQ(scaled_decimal("1e-2000000000", 3), 0);
  for (const char* text : {"", "-", "NaN", "12 us", "1e", "1e30", "9223372036854775.808", "1.2.3"}) {
    EXPECT_EQ(scaled_decimal(text, 3), std::nullopt) << text;
  }
}

TEST_F(Kineto, TakesStacksFromPythonFramesAndOperators) {
  const Process process = read_one(kineto());
  EXPECT_THAT(stack_lines(process, CallId(3)), ElementsAre("aten::mul", "train a (1)/train.py:12"));
  EXPECT_THAT(stack_lines(process, CallId(4)), ElementsAre("train a (1)/train.py:12"));
  EXPECT_EQ(process.stacks.size(), 2);
  EXPECT_EQ(process.identity.command, "python3");
  EXPECT_EQ(process.origin_ns, 1700000000000000000);
}

TEST_F(Kineto, ReadsRankAndBaseTime) {
  const Process process =
      read_text(kineto_document(replaced(kKinetoEvents, "170000000000000", "100"),
                                R"("distributedInfo": {"rank": 3, "world_size": 8, "pg_config": [{"rank": 1}]},
                         "baseTimeNanoseconds": 1700000000000000000,)"));
  EXPECT_EQ(process.identity.rank, 3);
  EXPECT_EQ(process.identity.world_size, 8);
  EXPECT_EQ(process.origin_ns, 1700000000001000000);
}

TEST_F(Kineto, GivesTheSameHoweverItWasSaved) {
  const std::string events = kKinetoEvents;
  std::string reversed, utf16 = "\xff\xfe";
  for (std::string_view rest = kKinetoEvents; !rest.empty(); rest = rest.substr(0, rest.rfind('\n'))) {
    reversed += std::string(rest.substr(rest.rfind('\n'))) + (reversed.empty() ? "," : "");
  }
  for (const char letter : document) utf16 += {letter, '\0'};
  const std::map<std::string, std::string> variants = {
      {"gzip", gzipped(document)},
      {"gzip in two members", gzipped(document.substr(0, 999)) + gzipped(document.substr(999))},
      {"bare array", "[" + events + "]"},
      {"re-indented", replaced(replaced(document, ", \"", ",\r\n\t\t\""), "{", "{" + std::string(9000, ' '))},
      {"compact", replaced(replaced(document, ", \"", ",\""), "\": ", "\":")},
      {"reversed", "[" + reversed + "]"},
      {"byte order mark", "\xef\xbb\xbf" + document},
      {"UTF-16", utf16},
      {"escapes", replaced(document, "float*", "fl\\u006fat*")},
      {"ids as strings", replaced(document, "\"tid\": 6", "\"tid\": \"6\"")},
      {"ids as floats", replaced(document, "\"stream\": 14", "\"stream\": 14.0")},
      {"NaN", replaced(document, "\"bytes\"", "\"memory bandwidth (GB/s)\": NaN, \"bytes\"")},
      {"old categories", replaced(replaced(document, "cuda_runtime", "Runtime"), "\"kernel\"", "\"Kernel\"")},
  };
  const Lines clean = all_lines(read_one(kineto()));
  for (const auto& [name, text] : variants) EXPECT_EQ(all_lines(read_text(text)), clean) << name;
}

TEST_F(Kineto, ReadsTokensThatCrossItsBuffers) {
  const Lines clean = all_lines(read_one(kineto()));
  const std::size_t first = document.find("\"ts\"");
  for (std::size_t shift = 0; shift < 48; ++shift)
    ASSERT_EQ(all_lines(read_text(std::string((1 << 16) - first - shift, ' ') + document)), clean) << shift;
  const std::string spread = replaced(document, "{\"ph\"", std::string(400'000, ' ') + "{\"ph\"");
  EXPECT_EQ(all_lines(read_text(gzipped(spread))), clean);
  EXPECT_THAT(refuse_text(gzipped(spread).substr(0, gzipped(spread).size() - 99)), HasSubstr("truncated gzip"));
  for (const std::string number : {"01", "1.", "-", "1.2.3"})
    EXPECT_THAT(refuse_text(kineto_document(kKinetoEvents, "\"a\": " + number + ",")), HasSubstr("not valid JSON"));
}

TEST_F(Kineto, ReadsChannelsAndPriorities) {
  std::string events;
  int start = 0;
  for (const auto& [stream, context, type, priority] : {std::array{7, 1, 1, -5},
                                                        {7, 1, 1, -2},
                                                        {7, 1, 1, -2},
                                                        {8, 1, 1, 0},
                                                        {8, 1, 2, 0},
                                                        {9, 2, 1, 0},
                                                        {9, 2, 0, 0}}) {
    events += format(R"({{"ph": "X", "cat": "kernel", "ts": {}, "dur": 1, "args": {{"device": 0, "stream": {},
        "context": {}, "channel": 3, "channel_type": {}, "priority": {}}}}},)",
                     start += 2, stream, context, type, priority);
  }
  const Process process = read_text(kineto_document(events));
  EXPECT_THAT(process.ops.channel, ElementsAre(0, 0, 0, 0, 1, 2, Index{kNone}));
  EXPECT_EQ(process.streams[StreamId(0)].priority, -2);
  EXPECT_EQ(process.streams[StreamId(1)].priority, 0);
  EXPECT_EQ(read_one(kineto()).streams[StreamId(0)].priority, std::nullopt);
}

TEST_F(Kineto, StandsInForAnEventRecordThatWasNotTraced) {
  const Process process = read_text(replaced(document, R"("cuda_runtime", "name": "cudaEventRecord")", "\"other\""));
  EXPECT_THAT(call_lines(process),
              ::testing::IsSupersetOf({"cudaEventRecord 500-500 s13", "cudaStreamWaitEvent 500-600 s14 record@500"}));
}

TEST_F(Kineto, DropsALinkToALaterRecord) {
  const Process process = read_text(replaced(document, "1700000000000000.3,", "1700000000000003.3,"));
  EXPECT_THAT(call_lines(process), Contains("cudaStreamWaitEvent 500-600 s14"));
}

TEST_F(Kineto, ReadsCopiesFromTheirNames) {
  const auto copy = [&](const char* name) { return read_text(replaced(document, "HtoD (Pinned -> Device)", name)); };
  EXPECT_EQ(copy("DtoH (Device -> Pageable)").ops.kind[OpId(0)], model::OpKind::D2H);
  EXPECT_EQ(copy("DtoH (Device -> Pageable)").ops.memory[OpId(0)], model::MemoryKind::Pageable);
  EXPECT_EQ(copy("PtoP (Device -> Device)").ops.kind[OpId(0)], model::OpKind::Peer);
  EXPECT_THAT(copy("???").warnings, ElementsAre("Left out 1 copy of unknown direction."));
}

TEST_F(Kineto, GivesAnOverheadTheThreadOfItsCall) {
  const Process process = read_one(kineto(
      R"({"ph": "X", "cat": "overhead", "name": "Command Buffer Full", "pid": -1, "tid": 0, "ts": 1700000000000000.71, "dur": 0.05})"));
  ASSERT_EQ(process.overheads.size(), 1);
  EXPECT_EQ(process.overheads[0].kind, model::OverheadKind::QueueFull);
  EXPECT_EQ(process.threads[process.overheads[0].thread].id, 6);
}

TEST_F(Kineto, IsIncompleteIfTheProfilerStoppedEarly) {
  const auto with_log = [&](const std::string& line) {
    return read_text(kineto_document(kKinetoEvents, R"("WARNING": [")" + line + R"("],)"));
  };
  EXPECT_FALSE(with_log("Exceeded max GPU buffer count (33 > 32) - terminating tracing").complete);
  EXPECT_TRUE(with_log("Something else").complete);
}

TEST_F(Kineto, CountsOddEvents) {
  EXPECT_THAT(all_lines(read_text(replaced(document, "\"dur\": 0.9", "\"dur\": -0.9"))),
              ::testing::IsSupersetOf(
                  {"scale(float*) 2100-2100 s14 @700", "Took 1 record that ended before starting to last no time."}));
  EXPECT_THAT(all_lines(read_text(replaced(document, "scale", "caf\xe9"))),
              Contains("caf\\xe9(float*) 2100-3000 s14 @700"));
  for (const std::string times : {R"("ts": 0, "dur": 0)", R"("ts": 5, "dur": 1)", R"("ts": null, "dur": 1)",
                                  R"("ts": 1700000000000002, "dur": 1e30)", R"("ts": [1], "dur": {})"}) {
    const Process process = read_one(kineto(R"({"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, )" + times + "}"));
    EXPECT_EQ(process.ops.size(), 2) << times;
    EXPECT_EQ(process.lost_records, 1) << times;
  }
}

TEST_F(Kineto, RefusesEveryTruncation) {
  for (std::size_t size = 1; size + 1 < document.size(); size += 7) {
    ASSERT_THAT(refuse_text(document.substr(0, size)), HasSubstr("truncated")) << size;
  }
  const std::string packed = gzipped(document);
  for (std::size_t size = 2; size < packed.size(); ++size) {
    ASSERT_THAT(refuse_text(packed.substr(0, size)), HasSubstr("truncated gzip")) << size;
  }
}

TEST_F(Kineto, RefusesDamageByItsCause) {
  std::string wrong_checksum = gzipped(document);
  wrong_checksum[wrong_checksum.size() - 6] ^= 1;
  EXPECT_THAT(refuse_text(wrong_checksum), HasSubstr("damaged"));
  EXPECT_THAT(refuse_text(R"({"traceEvents": [{"ph" "X"}]})"), HasSubstr("not valid JSON at byte 23"));
  EXPECT_THAT(refuse_text(document + document), HasSubstr("not valid JSON"));
  EXPECT_THAT(refuse_text(document + '\0' + document), HasSubstr("not valid JSON"));
  EXPECT_THAT(refuse_text(R"({"format": 1})"), HasSubstr("no traceEvents"));
  EXPECT_THAT(refuse_text("[1, 2]"), HasSubstr("no traceEvents"));
  EXPECT_THAT(refuse_text(replaced(document, "cudaLaunchKernel", "hipLaunchKernel")), HasSubstr("AMD"));
  EXPECT_THAT(refuse_text(replaced(document, R"(Kernel", "pid": 5)", R"(Kernel", "pid": 8)")),
              HasSubstr("processes 5 and 8"));
  EXPECT_THROW(read_text(kineto_document("")), NoGpuActivity);
}

TEST_F(Kineto, RefusesPastItsLimits) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(read_text(kineto_document(kKinetoEvents, "\"deep\": " + nested(199) + ",")).ops.size(), 2);
  EXPECT_THAT(refuse_text(nested(1'000'000)), HasSubstr("limit of 200 levels"));

  const std::string mebibyte = gzipped(std::string(1 << 20, 'a'));
  const std::string one_value = gzipped("\"" + std::string(1 << 20, 'a') + "\",");
  std::string endless_string = gzipped("[\""), bomb = gzipped("[");
  for (int member = 0; member < 1000; ++member) {
    endless_string += mebibyte;
    bomb += one_value;
  }
  EXPECT_THAT(refuse_text(endless_string), HasSubstr("limit of 32"));
  EXPECT_THAT(refuse_text(bomb), HasSubstr("limit of 300 times"));
}

}  // namespace
}  // namespace whywait::import::test
