#include "probe/result.hpp"

#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <fstream>
#include <sstream>

namespace whywait::probe {
namespace {

using testing::HasSubstr;

class ProbeResult : public testing::Test {
 protected:
  ProbeResult() {
    std::filesystem::remove_all(cache);
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    Abilities& abilities = measured.abilities.emplace();
    abilities.pinned_h2d = 43.1e9;
    abilities.independent_streams = 8;
    abilities.max_connections = 8;
    abilities.directions_overlap = true;
  }
  ~ProbeResult() override { std::filesystem::remove_all(cache); }

  rapidjson::Document saved() const {
    std::ostringstream text;
    text << std::ifstream(cache / "whywait" / "probe-GPU-1.json").rdbuf();
    rapidjson::Document document;
    document.Parse(text.str().c_str());
    return document;
  }

  const std::filesystem::path cache = testing::TempDir() + "whywait-probe-test-" + std::to_string(getpid());
  Result measured{"A \"quoted\" GPU", "GPU-1"};
  const Result cost_only{measured.name, measured.uuid, std::nullopt, model::TracerCost{.launch_ns = 1500}};
};

TEST_F(ProbeResult, IsSavedPerGpuWithNullForWhatWasNotMeasured) {
  save(measured);
  const rapidjson::Document file = saved();
  EXPECT_EQ(file["name"].GetString(), measured.name);
  EXPECT_EQ(file["abilities"]["pinned_h2d"].GetDouble(), 43.1e9);
  EXPECT_TRUE(file["tracer_cost"].IsNull());
  EXPECT_FALSE(has_saved_tracer_cost("GPU-1"));
}

TEST_F(ProbeResult, SavingOnePartKeepsTheOther) {
  save(measured);
  save(cost_only);
  EXPECT_EQ(saved()["abilities"]["independent_streams"].GetInt(), 8);
  measured.abilities->independent_streams = 1;
  save(measured);
  EXPECT_EQ(saved()["abilities"]["independent_streams"].GetInt(), 1);
  EXPECT_EQ(saved()["tracer_cost"]["launch_ns"].GetInt(), 1500);
  EXPECT_TRUE(has_saved_tracer_cost("GPU-1"));
  EXPECT_FALSE(has_saved_tracer_cost("GPU-2"));
}

TEST_F(ProbeResult, ADamagedFileIsReplaced) {
  save(measured);
  std::ofstream(saved_path("GPU-1")) << R"({"tracer_cost": {"launch_ns": 1)";
  EXPECT_FALSE(has_saved_tracer_cost("GPU-1"));
  save(cost_only);
  EXPECT_TRUE(saved()["abilities"].IsNull());
}

TEST_F(ProbeResult, TextGivesTheAnswersInEightyColumns) {
  measured.tracer_cost = cost_only.tracer_cost;
  std::string text = to_text(measured);
  EXPECT_THAT(text, HasSubstr("43.1 GB/s"));
  EXPECT_THAT(text, HasSubstr("8 streams run independently"));
  EXPECT_THAT(text, HasSubstr("run when they are ready"));

  measured.abilities->independent_streams = 1;
  measured.abilities->copies_in_issue_order = true;
  text = to_text(measured);
  EXPECT_THAT(text, HasSubstr("All streams share one queue"));
  EXPECT_THAT(text, HasSubstr("run in issue order"));
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 80) << line;
}

TEST_F(ProbeResult, WithoutAGpuTheCommandSaysSoAndSavesNothing) {
  FILE* command = popen("CUDA_VISIBLE_DEVICES= '" WHYWAIT_BINARY_DIR "/bin/whywait' probe 2>&1", "r");
  char output[500] = {};
  EXPECT_GT(std::fread(output, 1, sizeof output - 1, command), 0);
  const int status = pclose(command);
  EXPECT_EQ(WEXITSTATUS(status), 2);
  EXPECT_THAT(output, testing::ContainsRegex("^whywait: (no NVIDIA driver found|CUDA finds no GPU)"));
  EXPECT_FALSE(std::filesystem::exists(cache));
}

}  // namespace
}  // namespace whywait::probe
