#pragma once

#include <string>
#include <vector>

/// Only nsys can read its own reports, so it is run to write them as SQLite.
namespace whywait::import::nsys {

/// Every nsys on this machine, in the order in which to try them; or just the one that WHYWAIT_NSYS names.
const std::vector<std::string>& installed_exporters();
/// Throws model::InputError if there is none.
void require_exporter();

/// Writes a whole export to `output`, or throws model::InputError with the reason.
void export_report(const std::string& report, const std::string& output);

/// Where nsys puts an export by default, and what a user would type to make it.
std::string usual_export_of(const std::string& report);
std::string export_command(const std::string& report);

}  // namespace whywait::import::nsys
