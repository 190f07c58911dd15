#include "analyzer/model/signature.hpp"
#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

/// "r", "w" or "?", then "s" for structs or "p" for pointers behind a pointer; "n" for a number and "v" for a struct.
std::string parameter_codes(std::string_view kernel) {
  const auto parameters = model::parameters_of(kernel);
  if (!parameters) return "unknown";
  std::string codes;
  for (const model::Parameter& parameter : *parameters) {
    codes += parameter.is_pointer ? "r?w"[static_cast<int>(parameter.access)] : parameter.is_struct ? 'v' : 'n';
    codes += std::array{" ", "s ", "p "}[static_cast<int>(parameter.pointee)];
  }
  return codes;
}

TEST(Signatures, SayWhatAKernelMayWrite) {
  EXPECT_EQ(parameter_codes("scale(float*, float const*, unsigned long)"), "w r n ");
  EXPECT_EQ(parameter_codes("f(float* const, float const volatile* restrict, void*)"), "w r w ");
  EXPECT_EQ(parameter_codes("f(float const**, float* const*, Node*, Pair<int, int> const*)"), "wp rp ws rs ");
  EXPECT_EQ(parameter_codes("f(double (*) [64], double const (*) [64])"), "w r ");
  EXPECT_EQ(parameter_codes("void (anonymous namespace)::f<4, g(int)::{lambda(int, int)#1}>(int, "
                            "g(int)::{lambda(int, int)#1}, std::array<char*, 3ul>)"),
            "n v v ");
  EXPECT_EQ(parameter_codes("f()"), "");
  for (const char* name : {"ampere_sgemm_128x64_nn", "", ")", "f(int))"})
    EXPECT_EQ(parameter_codes(name), "unknown") << name;
}

class NativeBuffers : public TraceTest {
 protected:
  /// What the upload and then the kernel were given, as "w 4096 in 0", with "!" for a new block's first use.
  Lines given_after(const std::string& changes) const {
    const Process process = read_one(native(kNativeBufferRows + changes));
    Lines lines;
    for (const OpId op : process.ops.ids()) {
      if (process.ops.given[op] == kNone) lines.push_back("unknown");
      for (const model::Use& use : process.buffers.uses_of(process.ops.given[op])) {
        lines.push_back(format("{}{} {} in {}", "r?w"[static_cast<int>(use.access)], use.first ? "!" : "", use.address,
                               use.buffer == kNone ? "none" : std::to_string(use.buffer.row())));
      }
    }
    return lines;
  }

  std::string kernel_after(const std::string& changes) const { return given_after(changes).back(); }
};

TEST_F(NativeBuffers, EachAddressGetsItsBufferAndItsAccess) {
  EXPECT_THAT(given_after(""), ElementsAre("r 65536 in 1", "w 4096 in 0", "w 4104 in 0"));
  EXPECT_EQ(kernel_after("UPDATE strings SET text = '_Z5scalePKf' WHERE id = 1"), "r 4104 in 0");
  EXPECT_EQ(kernel_after("UPDATE strings SET text = 'scale' WHERE id = 1"), "? 4104 in 0");
}

TEST_F(NativeBuffers, AnAddressBelongsToWhatHeldItAtTheTime) {
  const std::string freed = "UPDATE allocations SET end_ns = 400 WHERE id = 1;";
  EXPECT_EQ(kernel_after(freed), "w 4104 in none");
  EXPECT_THAT(given_after(freed + "INSERT INTO allocations VALUES (3, 500, NULL, 4096, 64, 1, NULL, 0)"),
              ElementsAre("r 65536 in 1", "w 4096 in 0", "w 4104 in 2"));
}

TEST_F(NativeBuffers, APointerJustBeforeABufferMayReachIt) {
  const std::string next = "INSERT INTO allocations VALUES (3, 30, NULL, 8192, 64, 1, NULL, 0);";
  EXPECT_THAT(given_after(next + "UPDATE address_lists SET address = 8188 WHERE list = 2"),
              ElementsAre("r 65536 in 1", "w 4096 in 0", "w 8188 in 0", "? 8192 in 2"));
  EXPECT_EQ(kernel_after(next), "w 4104 in 0");
}

TEST_F(NativeBuffers, ANewBlocksFirstUseIsAWriteIfItWasSeenBeingHandedOut) {
  const std::string untyped = "UPDATE strings SET text = 'scale' WHERE id = 1;";
  EXPECT_EQ(kernel_after(untyped + "INSERT INTO allocations VALUES (3, 500, NULL, 4100, 64, 9, NULL, 0)"),
            "w! 4104 in 2");
  EXPECT_EQ(kernel_after(untyped + "INSERT INTO allocations VALUES (3, 500, NULL, 4100, 64, 9, NULL, 1)"),
            "? 4104 in 2");
}

TEST_F(NativeBuffers, WhatIsMissingOrDoesNotFitIsUnknownAndNeverEmpty) {
  for (const char* change :
       {"DELETE FROM address_lists WHERE list = 2", "DELETE FROM scalar_lists", "UPDATE scalar_lists SET hashes = x''",
        "UPDATE calls SET addresses = 1", "UPDATE calls SET addresses = NULL WHERE correlation = 4"})
    EXPECT_EQ(kernel_after(change), "unknown") << change;
}

}  // namespace
}  // namespace whywait::import::test
