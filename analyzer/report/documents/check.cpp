#include <algorithm>
#include <set>

#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"

namespace whywait::report {

void write_check(Document& document, const std::vector<job::Ruling>& rulings) {
  // What is broken comes last, where a log leaves it in view.
  for (const bool kept : {true, false}) {
    for (const job::Ruling& ruling : rulings) {
      if (ruling.kept != kept) continue;
      document.item(kept ? "ok  " : "FAIL", format("{}: {}", ruling.budget, ruling.text), kept ? Ink::Plain : Ink::Red);
      std::set<std::string> named;
      for (const analysis::Place& site : ruling.sites) {
        const std::string line = format("{}:{}", site.file, site.line);
        if (site.line != 0 && named.insert(line).second) document.item("  at", line, Ink::Plain);
      }
    }
  }
  const auto broken =
      std::count_if(rulings.begin(), rulings.end(), [](const job::Ruling& ruling) { return !ruling.kept; });
  document.gap();
  document.paragraph(broken == 0 ? format("Passed: {} kept.", count_text(rulings.size(), "budget"))
                                 : format("Failed: {} of {} broken.", broken, count_text(rulings.size(), "budget")),
                     broken == 0 ? Ink::Green : Ink::Red);
}

}  // namespace whywait::report
