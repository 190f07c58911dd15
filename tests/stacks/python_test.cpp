#include <gmock/gmock.h>

#include "tests/stacks/shell.hpp"

namespace whywait::stacks_test {
namespace {

class Interpreter : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (STACKS_SANITIZED) GTEST_SKIP() << "a sanitized library cannot be loaded into Python";
    const std::string name = std::string("python") + GetParam();
    python_ = quoted(variable("WHYWAIT_TEST_PYTHONS") + "/" + GetParam() + "/bin/" + name);
    if (!works(python_ + " -V")) python_ = name;
    if (!works(python_ + " -V")) GTEST_SKIP() << name << " is neither on PATH nor under $WHYWAIT_TEST_PYTHONS";
  }

  std::string run(const std::string& scenario) const {
    return output_of("timeout 60 " + python_ + " -X utf8 " + quoted(kPrograms + "/frames.py") + " " + quoted(kGuest) +
                     " " + scenario);
  }

 private:
  std::string python_;
};

using KnownPython = Interpreter;
using UnknownPython = Interpreter;

TEST_P(KnownPython, GivesTheFramesThatPythonDoes) { EXPECT_EQ(run("shapes"), "passed\n"); }
TEST_P(KnownPython, TellsCodeFromEarlierCodeAtItsAddress) { EXPECT_EQ(run("cells"), "passed\n"); }
TEST_P(KnownPython, GivesEachThreadItsOwnFrames) { EXPECT_EQ(run("threads"), "passed\n"); }
TEST_P(KnownPython, DoesNotWaitForTheGil) { EXPECT_EQ(run("held_gil"), "passed\n"); }
TEST_P(KnownPython, ExitsWhileDaemonThreadsCapture) { EXPECT_EQ(run("daemons"), "passed\n"); }

TEST_P(UnknownPython, IsLeftAloneWithAWarning) {
  EXPECT_THAT(run("unknown"), testing::MatchesRegex("Python lines were not recorded: this is .*Python 3.*\npassed\n"));
}

INSTANTIATE_TEST_SUITE_P(Version, KnownPython,
                         testing::Values("3.10", "3.11", "3.12", "3.13", "3.14", "3.15", "3.13t", "3.14t"));
INSTANTIATE_TEST_SUITE_P(Version, UnknownPython, testing::Values("3.9"));

}  // namespace
}  // namespace whywait::stacks_test
