#include <charconv>
#include <set>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/nsys/export.hpp"

namespace whywait::import::nsys {
namespace {

// ENUM_NSYS_EVENT_TYPE.
constexpr std::int64_t kThreadName = 39, kPushPopRange = 59, kStartEndRange = 60, kDomainCreate = 75;

class NvtxReader {
 public:
  explicit NvtxReader(Export& from) : from_(from) {}

  void read() {
    from_.database.scan("NVTX_EVENTS", "start end eventType globalTid? text? textId? domainId?",
                        [&](const Row& row) { visit(row); });
    // Older versions trace MPI as ranges of an NVTX domain.
    for (const MpiRange& it : mpi_ranges_) {
      if (mpi_domains_.contains({it.draft, it.domain})) {
        const ApiName api = it.draft->api(it.draft->process.strings[it.range.name]);
        it.draft->add_call({it.range.start, it.range.end, it.range.thread}, api, 0);
      } else {
        it.draft->add_range(it.range);
      }
    }
  }

 private:
  struct MpiRange {
    ProcessDraft* draft;
    std::int64_t domain;
    model::Range range;
  };

  void visit(const Row& row) {
    ProcessDraft* draft = from_.find(row[3]);
    if (!draft) return;
    const std::int64_t type = row[2], thread = low_id(row[3]);
    const auto text_id = row.maybe(5);
    const std::string_view text = text_id ? std::string_view(from_.text(*text_id)) : row.text(4);
    if (type == kThreadName) name_thread(*draft, thread, text);
    if (type == kDomainCreate && text == "MPI") mpi_domains_.emplace(draft, row[6]);
    if (type == kDomainCreate && is_runtimes_domain(text)) runtimes_domains_.emplace(draft, row[6]);
    if (type != kPushPopRange && type != kStartEndRange) return;
    const auto start = row.maybe(0);
    if (!start) return draft->flaws.count(Flaw::Incomplete);
    const std::string_view name = plain_range_name(text);
    const model::Range range{*start, row.maybe(1).value_or(Draft::kOpenEnd), draft->text(name), draft->thread(thread),
                             !runtimes_domains_.contains({draft, row[6]})};
    if (name.starts_with("MPI_")) return mpi_ranges_.push_back({draft, row[6], range});
    // PyTorch's emit_nvtx marks every operator, and the user's own record_function, with an id.
    if (name.size() < text.size() && text.find(", op_id = ") != std::string_view::npos &&
        name.find("::") != std::string_view::npos) {
      const auto [frame, added] = operator_frames_.try_emplace({draft, range.name}, draft->scope_frames.size());
      if (added) draft->scope_frames.push_back({.kind = model::FrameKind::Operator, .function = range.name});
      draft->add_scope({range.start, range.end, range.thread, frame->second});
    }
    draft->add_range(range);
  }

  static void name_thread(ProcessDraft& draft, std::int64_t thread, std::string_view name) {
    draft.thread_names[thread] = draft.text(name);
    constexpr std::string_view kRankPrefix = "MPI Rank ";
    std::int64_t rank = -1;
    if (name.starts_with(kRankPrefix)) std::from_chars(name.data() + kRankPrefix.size(), name.end(), rank);
    if (rank >= 0) draft.process.identity.rank = rank_number(rank);
  }

  Export& from_;
  std::set<std::pair<ProcessDraft*, std::int64_t>> mpi_domains_, runtimes_domains_;
  std::vector<MpiRange> mpi_ranges_;
  std::map<std::pair<ProcessDraft*, StringId>, Index> operator_frames_;
};

}  // namespace

void read_ranges(Export& from) {
  NvtxReader(from).read();
  for (const char* table : {"PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"}) {
    from.database.scan(table, "start end globalTid? nameId?", [&](const Row& row) {
      ProcessDraft* draft = from.find(row[2]);
      if (!draft) return;
      draft->add_overhead({row[0], row[1], draft->thread(low_id(row[2])), overhead_kind_of(from.text(row[3]))});
    });
  }
}

}  // namespace whywait::import::nsys
