#pragma once

#include "analyzer/analysis/result/result.hpp"

/// Wording that every format for people shares. Nothing here is escaped.
namespace whywait::report {

/// The program's short name, its rank and its pid; for an imported trace, its file.
std::string process_title(const analysis::Result& result);
/// "NVIDIA H100 (132 SMs, 3 copy engines, PCIe 5 x16)".
std::string device_title(const model::Device& device);
/// How long the window is, what is set apart in it, and its iterations.
std::string window_sentence(const analysis::Result& result);
/// The result's warnings, after any that says the trace is incomplete or has lost records.
std::vector<std::string> all_warnings(const analysis::Result& result);
/// "1.43 ms -> 0.95 ms per step (-34%)", between two untraced lengths of the whole window.
std::string change_text(const analysis::Result& result, model::Time before_ns, model::Time after_ns);
/// "gain 0.48 ms (0.41 ms to 0.52 ms)", in the same unit as change_text.
std::string gain_text(const analysis::Result& result, const analysis::Finding& finding);
/// "halo.cu:61 cudaLaunchKernel x70".
std::string site_text(const analysis::Place& place);
std::string_view pairing_key(analysis::Pairing pairing);
std::string_view pairing_title(analysis::Pairing pairing);
std::string_view bound_key(analysis::Bound bound);
/// As in the JSON result: "keeps_order".
std::string_view safety_key(analysis::Safety safety);
/// What stands beside a headline: "keeps every ordering".
std::string_view safety_text(analysis::Safety safety);
/// "; on top of 1; instead of 3", or nothing.
std::string relation_text(const analysis::Finding& finding);
/// The change, its place, its gain and why it is no finding.
std::string dismissed_text(const analysis::Result& result, const analysis::Dismissed& dismissed);
std::string_view dismissed_title(bool refused);
/// What all findings gain together, as titles and figures; empty where that would repeat one finding.
std::vector<std::pair<std::string, std::string>> combined_gains(const analysis::Result& result);

/// How far the replay and the untraced time can be trusted.
std::string quality_sentence(const analysis::Result& result);

}  // namespace whywait::report
