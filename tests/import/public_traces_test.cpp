// Other people's real traces, against figures worked out independently. They are not part of this repository.
#include <rapidjson/document.h>

#include <algorithm>
#include <utility>

#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

using model::OpKind;
using model::Time;

const std::string kPublicTraces = WHYWAIT_SOURCE_DIR "/../shared/traces/";

struct DeviceOperation {
  OpKind kind;
  Time start, end;
};

Time union_of(const std::vector<DeviceOperation>& sorted, const std::vector<OpKind>& kinds) {
  Time total = 0, reached = 0;
  for (const DeviceOperation& op : sorted) {
    if (std::find(kinds.begin(), kinds.end(), op.kind) == kinds.end()) continue;
    total += std::max<Time>(0, op.end - std::max(op.start, reached));
    reached = std::max(reached, op.end);
  }
  return total;
}

void expect_figures(std::vector<DeviceOperation> ops, const rapidjson::Value& expected) {
  using enum OpKind;
  std::stable_sort(ops.begin(), ops.end(), [](auto& a, auto& b) { return a.start < b.start; });
  const auto count = [&](auto is) {
    return std::count_if(ops.begin(), ops.end(), [&](auto& op) { return is(op.kind); });
  };
  EXPECT_EQ(count(model::is_kernel), expected["operations"]["kernel"].GetInt64());
  EXPECT_EQ(count(model::is_copy), expected["operations"]["copy"].GetInt64());
  EXPECT_EQ(count([](OpKind kind) { return kind == Memset; }), expected["operations"]["memset"].GetInt64());
  const Time last = std::max_element(ops.begin(), ops.end(), [](auto& a, auto& b) { return a.end < b.end; })->end;
  EXPECT_EQ(last - ops.front().start, expected["span_ns"].GetInt64());
  EXPECT_EQ(union_of(ops, {Compute, Collective, H2D, D2H, D2D, Peer, Memset}), expected["busy_ns"].GetInt64());
  int kind = 0;
  for (const char* name : {"compute", "collective", "h2d", "d2h", "d2d", "peer", "memset"}) {
    EXPECT_EQ(union_of(ops, {static_cast<OpKind>(kind++)}), expected["union_ns"][name].GetInt64()) << name;
  }
  const auto overlap = [&](std::vector<OpKind> some, OpKind other) {
    const Time apart = union_of(ops, some) + union_of(ops, {other});
    some.push_back(other);
    return apart - union_of(ops, some);
  };
  EXPECT_EQ(overlap({H2D, D2H, Peer}, Compute), expected["overlap_ns"]["copy_compute"].GetInt64());
  EXPECT_EQ(overlap({H2D}, D2H), expected["overlap_ns"]["h2d_d2h"].GetInt64());
  EXPECT_EQ(overlap({Collective}, Compute), expected["overlap_ns"]["collective_compute"].GetInt64());
}

class PublicTraces : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kPublicTraces)) GTEST_SKIP() << kPublicTraces << " is absent";
  }
};

TEST_F(PublicTraces, GiveTheExpectedCountsUnionsAndOverlaps) {
  rapidjson::Document expected;
  expected.Parse(file_bytes(kPublicTraces + "expected.json").c_str());
  ASSERT_GE(expected.MemberCount(), 11);
  for (const auto& file : std::as_const(expected).GetObject()) {
    SCOPED_TRACE(file.name.GetString());
    std::map<std::string, std::vector<DeviceOperation>> devices;
    for (const Process& process : read_trace(kPublicTraces + file.name.GetString())) {
      EXPECT_EQ(broken_invariant(process), "");
      EXPECT_EQ(process.lost_records, 0);
      for (const OpId op : process.ops.ids()) {
        devices[std::to_string(process.devices[process.device_of(op)].id)].push_back(
            {process.ops.kind[op], process.ops.start[op], process.ops.end[op]});
      }
    }
    ASSERT_EQ(devices.size(), file.value.MemberCount());
    for (const auto& device : file.value.GetObject()) expect_figures(devices.at(device.name.GetString()), device.value);
  }
}

TEST_F(PublicTraces, KeepOperationsWithoutALaunchCall) {
  const Process process = read_one(kPublicTraces + "kineto_h100_qwen_tracelens.json.gz");
  EXPECT_EQ(std::count(process.ops.call.begin(), process.ops.call.end(), kNone), 509);
  EXPECT_THAT(process.warnings, ElementsAre(HasSubstr("509 operations")));
}

TEST_F(PublicTraces, CountACallThatIsListedTwiceOnce) {
  const Process process = read_one(kPublicTraces + "nsys2022.2_a100_saxpy_mpi.sqlite");
  EXPECT_THAT(call_lines(process), Contains(HasSubstr("cudaLaunchKernel")).Times(5));
  EXPECT_THAT(process.warnings, IsEmpty());
  EXPECT_EQ(process.identity.rank, 0);
  EXPECT_EQ(process.streams.at(0).kind, model::StreamKind::LegacyDefault);
}

/// Milliseconds in spans that have a function whose name starts so.
double time_under(const Process& process, std::string_view function) {
  Time total = 0;
  for (const model::HostSpan& span : process.host.spans) {
    const model::Stack& stack = process.stacks.at(span.stack);
    const auto matches = [&](const model::Frame& it) { return process.strings[it.function].starts_with(function); };
    if (std::any_of(stack.begin(), stack.end(), matches)) total += span.end - span.start;
  }
  return static_cast<double>(total) / 1e6;
}

TEST_F(PublicTraces, ShowTheTimeInTheDataLoader) {
  const auto read = [](const char* name) { return read_one(kPublicTraces + "../faults/public/" + name); };
  const Process owl = read("owl.json.gz");
  EXPECT_NEAR(time_under(owl, "enumerate(DataLoader)"), 619, 1);
  EXPECT_NEAR(time_under(owl, "resize"), 539, 1);
  EXPECT_NEAR(time_under(read("resnet.no_workers.json.gz"), "enumerate(DataLoader)"), 416, 1);
  EXPECT_NEAR(time_under(read("resnet.workers.json.gz"), "enumerate(DataLoader)"), 8.5, 0.1);
}

}  // namespace
}  // namespace whywait::import::test
