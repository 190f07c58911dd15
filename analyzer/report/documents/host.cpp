#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

constexpr std::size_t kHostRowsShown = 8;
constexpr double kLeastHostShareShown = 0.01;

}  // namespace

void write_host_time(Document& document, const analysis::Result& result) {
  if (!result.host_time) return;
  Table table{{{"share"}, {"state", false}, {"code", false}}};
  for (const analysis::HostTime& row : *result.host_time) {
    const double share = analysis::share_of(row.exposed_ns, result.steady_ns);
    if (share < kLeastHostShareShown || table.rows.size() == kHostRowsShown) break;
    table.rows.push_back({{percent_text(share), share, "host_work"}, state_text(row), host_code_text(row)});
  }
  if (table.rows.empty()) return;
  document.section("host", "Host code that the GPU waited for", "with the code that leads up to launches");
  document.table(table);
}

}  // namespace whywait::report
