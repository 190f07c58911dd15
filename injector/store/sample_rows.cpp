#include "injector/store/sample_rows.hpp"

#include "injector/host/guest.hpp"
#include "injector/sampler/pace.hpp"
#include "injector/sampler/sample_log.hpp"

namespace whywait::injector {

bool write_samples(Database& database, Catalog& catalog) {
  const sampler::SampleLog::News news = immortal<sampler::SampleLog>().take();
  for (const sampler::Run& run : news.runs) {
    const sampler::Sight& sight = run.sight;
    database.run(
        "INSERT OR REPLACE INTO samples (rowid, start_ns, duration_ns, count, thread, state, stack, system_call, "
        "holder)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.id, catalog.time(run.first), run.last - run.first, run.count, catalog.thread(sight.tid), sight.state,
        catalog.stack(sight.stack),
        sight.system_call < 0 ? kNull : catalog.string(sampler::system_call_name(sight.system_call)),
        sight.holder == 0 ? kNull : catalog.thread(sight.holder));
  }
  for (const sampler::Child& child : news.children) {
    database.run("INSERT INTO children VALUES (?, ?, ?, ?)", catalog.time(child.time), child.pid,
                 catalog.string(child.name), child.cpu_ns);
  }
  if (!news.runs.empty()) {
    database.run("INSERT OR REPLACE INTO process VALUES ('sample_period_ns', ?)",
                 news.mean_period_ns != 0 ? news.mean_period_ns : sampler::kShortestPeriod);
  }
  return !news.runs.empty() || !news.children.empty();
}

}  // namespace whywait::injector
