#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "analyzer/import/discover.hpp"
#include "analyzer/import/import.hpp"

namespace whywait::import::test {

using model::CallId;
using model::Index;
using model::kNone;
using model::OpId;
using model::Process;
using model::StreamId;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Lines = std::vector<std::string>;

// Small made-up traces, in fixtures.cpp.
extern const char* const kNsysRows;
extern const char* const kNsysSampleRows;
extern const char* const kNativeRows;
extern const char* const kNativeBufferRows;  // To go with those.
extern const char* const kNativeSampleRows;
extern const char* const kKinetoEvents;

/// A test with a directory of its own, whose name has characters that URIs and shells treat specially.
class TraceTest : public ::testing::Test {
 protected:
  TraceTest();
  ~TraceTest() override;

  std::string path(const std::string& name) const { return directory + "/" + name; }
  std::string write(const std::string& name, std::string_view bytes) const;

  /// The fixtures, changed by some SQL or with further events.
  std::string nsys(const std::string& changes = "", const std::string& name = "nsys.sqlite") const;
  std::string native(const std::string& changes = "", const std::string& name = "native.sqlite") const;
  std::string kineto(const std::string& more_events = "") const;

  /// Every file's name and bytes.
  std::map<std::string, std::string> listing() const;

  std::string directory;
};

std::string kineto_document(const std::string& events, const std::string& header = "");
std::string gzipped(std::string_view bytes);
std::string file_bytes(const std::string& path);
std::string replaced(std::string text, std::string_view from, std::string_view to);
void run_sql(const std::string& path, const std::string& sql);

/// The first of the model's invariants that the process breaks, or an empty string.
std::string broken_invariant(const Process& process);

/// Reads a trace of one process, and checks its invariants.
Process read_one(const std::string& path);
/// The text of the error that reading gives.
std::string refusal(const std::string& path);

/// "h2d 1000-2000 s13 @100", with the start of its call.
Lines operation_lines(const Process& process);
/// "cudaStreamWaitEvent 300-400 s14 record@200", with the start of the record's call.
Lines call_lines(const Process& process);
/// "step 100-900"
Lines range_lines(const Process& process);
/// The frames of a call, as "function file:line".
Lines stack_lines(const Process& process, CallId call);
/// "t6 100-900 x3 sleeping in nanosleep: pause < train", with its samples and its stack's functions.
Lines span_lines(const Process& process);
/// All of the above and the warnings, to compare two readings.
Lines all_lines(const Process& process);

}  // namespace whywait::import::test
