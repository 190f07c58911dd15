#pragma once

#include "analyzer/analysis/result/result.hpp"

/// Wording that every format for people shares. Nothing here is escaped.
namespace whywait::report {

/// The program's short name, its rank and its pid; for an imported trace, its file.
std::string process_title(const analysis::Result& result);
/// "NVIDIA H100 (132 SMs, 3 copy engines, PCIe 5 x16)".
std::string device_title(const model::Device& device);
/// What is judged, and how long it takes: "12 x "step", 1.37 ms each". Empty if nothing has times.
std::string pace_text(const analysis::Result& result);
std::string_view phase_key(analysis::Phase::Kind kind);
/// "start-up", "a loop of 512 (solve)".
std::string phase_name(const analysis::Phase& phase);
/// "uploads (H2D)".
std::string_view work_title(model::OpKind kind);
/// One for each error code.
std::vector<std::string> error_sentences(const analysis::Result& result);
/// The result's warnings, after any that says the trace is incomplete or has lost records.
std::vector<std::string> all_warnings(const analysis::Result& result);
/// "1.43 ms -> 0.95 ms per step (-34%)", between two untraced lengths of the whole window.
std::string change_text(const analysis::Result& result, model::Time before_ns, model::Time after_ns);
/// "gain 0.48 ms (0.41 ms to 0.52 ms)", in the same unit as change_text.
std::string gain_text(const analysis::Result& result, const analysis::Finding& finding);
/// "halo.cu:61 cudaLaunchKernel x70".
std::string site_text(const analysis::Place& place);
/// "sleeping", "in poll".
std::string state_text(const analysis::HostTime& row);
/// "train.py:12 in load > resize (images.py:301)".
std::string host_code_text(const analysis::HostTime& row);

std::string_view pairing_key(analysis::Pairing pairing);
std::string_view pairing_title(analysis::Pairing pairing);
/// As in the JSON result: "keeps_order".
std::string_view safety_key(analysis::Safety safety);
/// What stands beside a headline: "keeps every ordering".
std::string_view safety_text(analysis::Safety safety);
/// "; on top of fix 1; instead of fix 3", or nothing.
std::string relation_text(const analysis::Finding& finding);

}  // namespace whywait::report
