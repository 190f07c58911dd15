#include "analyzer/import/nsys/reports.hpp"

#include <filesystem>
#include <map>
#include <mutex>

#include "analyzer/import/import.hpp"
#include "analyzer/import/nsys/export_cache.hpp"
#include "analyzer/import/nsys/exporter.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::nsys {
namespace {

/// A command comes to a report several times: to sort it into a run, to read it, and perhaps for another phase.
class ExportsOfThisProcess {
 public:
  /// Gives the reason if that export has failed.
  std::string need(const std::string& name) {
    const std::lock_guard lock(mutex_);
    needed_.insert(name);
    return failures_[name];
  }

  void note_failure(const std::string& name, const std::string& reason) {
    const std::lock_guard lock(mutex_);
    failures_[name] = reason;
  }

  std::set<std::string> needed() {
    const std::lock_guard lock(mutex_);
    return needed_;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> needed_;
  std::map<std::string, std::string> failures_;
};

ExportsOfThisProcess& our_exports() {
  static ExportsOfThisProcess exports;
  return exports;
}

struct HeldExport {
  Descriptor file;
  std::string path;
};

/// Gives nothing if another command is making it, or if the report changed meanwhile.
HeldExport find_or_make(const std::string& report, ExportCache::IfBusy if_busy) {
  const std::string name = ExportCache::name_for(report);
  if (const std::string failure = our_exports().need(name); !failure.empty()) throw model::InputError(failure);
  try {
    const ExportCache cache;
    if (Descriptor file = cache.hold(name)) return {std::move(file), cache.path(name)};
    require_exporter();
    cache.add(name, if_busy, [&](const std::string& output) { export_report(report, output); });
    if (ExportCache::name_for(report) != name) {
      unlink(cache.path(name).c_str());
      return {};
    }
    HeldExport made{cache.hold(name), cache.path(name)};
    cache.trim(name, our_exports().needed());
    return made;
  } catch (const model::InputError& error) {
    our_exports().note_failure(name, error.what());
    throw;
  }
}

std::string way_out(const std::string& report) {
  std::error_code ignored;
  const std::string usual = usual_export_of(report);
  const bool has_one = usual != report && std::filesystem::exists(usual, ignored);
  return format("{} {}",
                has_one ? format("If {} is its export, give that; otherwise move it away and run:", usual)
                        : "To export it yourself:",
                export_command(report));
}

HeldExport hold_export(const std::string& report) try {
  // nsys opens a report for writing, which alone changes one that lies in a container's image.
  for (int attempt = 0; attempt < 2; ++attempt) {
    HeldExport held = find_or_make(report, ExportCache::IfBusy::Wait);
    if (held.file) return held;
  }
  throw model::InputError("it keeps changing; wait until it is written");
} catch (const model::InputError& error) {
  throw NotATrace(NotATrace::Kind::Profile,
                  format("is an Nsight Systems report that cannot be exported: {}. {}", error.what(), way_out(report)));
}

}  // namespace

void with_export(const std::string& report, const std::function<void(const std::string&)>& read) {
  const HeldExport held = hold_export(report);
  try {
    read(held.path);
  } catch (const NoGpuActivity&) {
    throw;
  } catch (const model::InputError& error) {
    unlink(held.path.c_str());  // If it was damaged in the cache, the next command gets a sound one.
    throw model::InputError(format("has an export, now dropped from the cache, that {}", error.what()));
  }
}

PendingExports pending_exports(const std::vector<std::string>& reports) {
  if (reports.empty() || installed_exporters().empty()) return {};
  PendingExports pending{.exporter = installed_exporters().front()};
  std::set<std::string> names;
  for (const std::string& report : reports) {
    try {
      const ExportCache cache;
      pending.directory = cache.directory();
      const std::string name = ExportCache::name_for(report);
      if (names.insert(name).second && our_exports().need(name).empty() && !cache.hold(name))
        pending.reports.push_back(report);
    } catch (const std::runtime_error&) {
      // Reading the report meets the same error, and names the file.
    }
  }
  return pending;
}

void export_ahead(const std::string& report) try {
  find_or_make(report, ExportCache::IfBusy::Leave);
} catch (const std::runtime_error&) {
  // As above.
}

}  // namespace whywait::import::nsys
