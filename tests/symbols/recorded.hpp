#pragma once

#include <gmock/gmock.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "analyzer/symbols/binary.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::symbols_test {

namespace fs = std::filesystem;

inline const fs::path kBuilt = WHYWAIT_BINARY_DIR "/tests/symbols";

/// The stacks of one of the programs in programs/, and where the program says that each must be reported.
struct Recorded {
  struct Call {
    std::string api;
    unsigned line = 0;
    std::string function;
  };
  std::vector<Call> calls;
  model::Process process;

  explicit Recorded(const fs::path& program) {
    std::FILE* pipe = popen(("'" + program.string() + "'").c_str(), "r");
    std::stringstream output;
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output.put(static_cast<char>(letter));
    EXPECT_EQ(pclose(pipe), 0);
    for (Call call; output >> call.api >> call.line >> call.function; calls.push_back(call)) {
      process.stacks.emplace_back();
      output.ignore();
      for (std::string line; std::getline(output, line) && !line.empty();) {
        process.stacks.back().push_back(
            {.module = module_at(line.substr(line.find(' ') + 1)), .offset = std::stoull(line)});
      }
    }
    utsname machine{};
    uname(&machine);
    process.identity.host = machine.nodename;
    process.origin_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  const std::string& text(model::StringId id) const { return process.strings[id]; }

  void expect_lines_in(const std::string& source) const {
    ASSERT_FALSE(calls.empty());
    for (std::size_t call = 0; call < calls.size(); ++call) {
      const model::Frame& user = process.sites[call].user;
      EXPECT_THAT(text(user.file), testing::EndsWith("/tests/symbols/programs/" + source)) << "call " << call;
      EXPECT_EQ(user.line, calls[call].line) << "call " << call;
      EXPECT_EQ(text(user.function), calls[call].function) << "call " << call;
    }
    EXPECT_THAT(process.warnings, testing::IsEmpty());
  }

  void expect_no_lines(const std::string& warning) const {
    ASSERT_FALSE(calls.empty());
    for (const model::Site& site : process.sites) EXPECT_EQ(site.user.line, 0);
    EXPECT_THAT(process.warnings, testing::ElementsAre(testing::HasSubstr(warning)));
  }

 private:
  model::Index module_at(const std::string& path) {
    for (model::Index module = 0; module < process.modules.size(); ++module) {
      if (process.modules[module].path == path) return module;
    }
    process.modules.push_back({path, symbols::Binary::open(path)->build_id()});
    return static_cast<model::Index>(process.modules.size() - 1);
  }
};

/// A test with a directory of its own.
class InDirectory : public testing::Test {
 protected:
  InDirectory() { fs::create_directories(directory_); }
  ~InDirectory() override { fs::remove_all(directory_); }

  /// Copies one of the built programs over `program_`.
  void install(const std::string& name) const {
    fs::copy_file(kBuilt / name, program_, fs::copy_options::overwrite_existing);
  }

  const fs::path directory_ =
      fs::path(testing::TempDir()) /
      ("whywait symbols " + std::to_string(getpid()) + testing::UnitTest::GetInstance()->current_test_info()->name());
  const fs::path program_ = directory_ / "program";
};

}  // namespace whywait::symbols_test
