#include <utility>

#include "analyzer/model/text.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::report {
namespace {

using Cell = analysis::Sketch::Cell;

struct Glyph {
  const char *unicode, *ascii, *meaning;
  Ink ink;
};

constexpr analysis::EnumArray<Cell, Glyph, analysis::Sketch::kCells> kGlyphs{{{
    {"·", ".", "", Ink::Dim},
    {"█", "#", "kernel", Ink::Green},
    {"▒", "N", "collective", Ink::Magenta},
    {"▲", "^", "upload", Ink::Blue},
    {"▼", "v", "download", Ink::Cyan},
    {"▪", "=", "other copy or memset", Ink::Blue},
    {"~", "~", "ready, but held", Ink::Red},
    {"|", "|", "in a call", Ink::Plain},
    {"w", "w", "waiting for the GPU", Ink::Yellow},
    {"░", ":", "short kernels, mostly idle", Ink::Green},
}}};

constexpr std::size_t kLabelWidth = Page::kWidth - analysis::Sketch::kColumns - 3;

const char* glyph_of(const Page& page, Cell cell) {
  return page.style().unicode ? kGlyphs[cell].unicode : kGlyphs[cell].ascii;
}

}  // namespace

void write_sketch(Page& page, const analysis::Sketch& sketch) {
  analysis::EnumArray<Cell, bool, analysis::Sketch::kCells> used;
  for (const analysis::Sketch::Lane& lane : sketch.lanes) {
    std::string line = format("  {} ", fit(lane.label, kLabelWidth));
    for (auto cell = lane.cells.begin(); cell != lane.cells.end();) {
      const Cell kind = *cell;
      std::string run;
      for (; cell != lane.cells.end() && *cell == kind; ++cell) run += glyph_of(page, kind);
      line += page.inked(run, kGlyphs[kind].ink);
      used[kind] = true;
    }
    page.raw(line);
  }
  std::string legend;
  const auto add = [&](const std::string& entry) {
    if (columns(legend) + columns(entry) + 2 > Page::kWidth) page.raw(page.inked(std::exchange(legend, ""), Ink::Dim));
    legend += "  " + entry;
  };
  if (sketch.lanes_left_out > 0) add(format("({} left out)", count_text(sketch.lanes_left_out, "quieter lane")));
  for (std::size_t cell = 1; cell < used.values.size(); ++cell) {
    if (used.values[cell]) add(format("{} {}", glyph_of(page, static_cast<Cell>(cell)), kGlyphs.values[cell].meaning));
  }
  page.raw(page.inked(legend, Ink::Dim));
}

}  // namespace whywait::report
