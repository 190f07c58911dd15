#pragma once

#include "analyzer/job/member.hpp"
#include "analyzer/report/json/reader.hpp"

/// What a process's result holds for the sake of its job. Combining results reads it, and writes it anew.
namespace whywait::report {

bool is_communication_key(std::string_view key);

/// Without `for_peers`, the bulk that only matching and replaying need is left out.
void write_communication(JsonWriter& json, const job::Member& member, bool for_peers);
/// The member must have its findings.
void read_communication(const JsonValue& from, job::Member& member);

/// "00c0ffee00c0ffee": JSON's numbers do not hold 64 bits everywhere.
std::string communicator_text(std::optional<std::uint64_t> communicator);
std::optional<std::uint64_t> read_communicator(const JsonValue& from);

void write_for_peers(JsonWriter& json, const job::Member& member);
void read_for_peers(const JsonValue& from, job::Member& member);

}  // namespace whywait::report
