#include "analyzer/model/temporary.hpp"

#include <csignal>

#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

class Temporaries : public TraceTest {
 protected:
  void make_some_and_raise(int number) const {
    const model::Temporary file(write("file", "text"));
    std::filesystem::create_directory(path("more"));
    const model::Temporary more(path("more"));
    write("more/trace", "text");
    model::Temporary::uninterrupted([&] {
      std::raise(number);
      write("finished", "");
    });
  }
};

TEST_F(Temporaries, GoWhenASignalEndsTheProcess) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // A background job starts with SIGINT ignored.
    EXPECT_EXIT((std::signal(number, SIG_DFL), make_some_and_raise(number)), ::testing::KilledBySignal(number), "");
    EXPECT_TRUE(std::filesystem::remove(path("finished")));
    EXPECT_TRUE(std::filesystem::is_empty(directory));
  }
}

TEST_F(Temporaries, LeaveAnIgnoredSignalIgnored) {
  EXPECT_EXIT((std::signal(SIGHUP, SIG_IGN), make_some_and_raise(SIGHUP), _exit(0)), ::testing::ExitedWithCode(0), "");
  EXPECT_EQ(listing().size(), 1);
}

}  // namespace
}  // namespace whywait::import::test
