#include "injector/store/trace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "injector/host/descriptors.hpp"
#include "injector/host/guest.hpp"
#include "trace/format.hpp"

namespace whywait::injector {
namespace {

constexpr int kPageBytes = 8192;
constexpr int kReservedLogBytes = 512 << 10;
constexpr const char* kSetProcessKey = "INSERT OR REPLACE INTO process VALUES (?, ?)";

[[noreturn]] void throw_errno() { throw WriteError(std::generic_category().message(errno)); }

void make_directories(const std::string& directory) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = directory.find('/', end + 1);
    const std::string part = directory.substr(0, end);
    if (access(part.c_str(), F_OK) != 0 && mkdir(part.c_str(), 0777) != 0 && errno != EEXIST) throw_errno();
  }
}

void write_header(const std::string& path, const Identity& identity) {
  Database database(path);
  database.execute(("PRAGMA page_size = " + std::to_string(kPageBytes)).c_str());
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  database.execute(trace::kSchema);
  database.run(kSetProcessKey, "state", "recording");
  for (const auto& [key, text] : identity.texts) {
    if (!text.empty()) database.run(kSetProcessKey, key, text);
  }
  for (const auto& [key, number] : identity.numbers) database.run(kSetProcessKey, key, number);
  for (const auto& [name, value] : identity.settings) database.run("INSERT INTO settings VALUES (?, ?)", name, value);
  database.execute("COMMIT; PRAGMA journal_mode = WAL");
}

}  // namespace

// Whoever creates NAME.partial owns NAME. A process that execs keeps its pid, and containers repeat theirs.
std::string TraceFile::reserve_name(const std::string& stem) {
  for (int attempt = 1;; ++attempt) {
    path_ = stem + (attempt == 1 ? "" : "-" + std::to_string(attempt)) + ".sqlite";
    std::string partial = path_ + ".partial";
    const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno != EEXIST) throw_errno();
    if (file < 0) continue;
    close(file);
    struct stat existing {};
    if (lstat(path_.c_str(), &existing) != 0 && lstat((path_ + "-wal").c_str(), &existing) != 0) return partial;
    unlink(partial.c_str());
  }
}

TraceFile::TraceFile(const std::string& directory, const Identity& identity) {
  make_directories(directory);
  const std::string partial = reserve_name(directory + "/" + identity.file_stem);
  try {
    write_header(partial, identity);
    if (rename(partial.c_str(), path_.c_str()) != 0) throw_errno();
  } catch (const WriteError&) {
    unlink(partial.c_str());
    throw;
  }
  database_ = std::make_unique<Database>(path_);
  // Where there are locks, this keeps other SQLite clients from folding the log in under the writer's feet.
  lock_ = mark_as_own(open(path_.c_str(), O_RDWR | O_CLOEXEC));
  flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  fcntl(lock_, F_SETLK, &whole);
  database_->execute("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -4000; BEGIN");
  reserve_log(0);
}

// So that a disk which fills up still takes the notice that says so, behind a commit of this size.
int TraceFile::reserve_log(std::uint64_t commit_bytes) {
  const auto wanted = static_cast<off_t>(commit_bytes + commit_bytes / 256 + kReservedLogBytes);
  const int log = open((path_ + "-wal").c_str(), O_RDWR | O_CLOEXEC);
  struct stat now {};
  const int error =
      fstat(log, &now) != 0 || now.st_size >= wanted ? 0 : posix_fallocate(log, now.st_size, wanted - now.st_size);
  close(log);
  return error;
}

TraceFile::~TraceFile() {
  database_.reset();
  close(if_own(lock_));
}

void TraceFile::commit() {
  const std::uint64_t size = bytes();
  if (reserve_log(size - std::min(size, committed_bytes_)) == ENOSPC) throw WriteError("the disk is full");
  database_->execute("COMMIT; PRAGMA wal_checkpoint(RESTART); BEGIN");
  committed_bytes_ = size;
}

bool TraceFile::was_closed() const { return lock_ >= 0 && if_own(lock_) < 0; }

bool TraceFile::was_removed() const { return access(path_.c_str(), F_OK) != 0 && errno == ENOENT; }

std::uint64_t TraceFile::bytes() { return database_->run("PRAGMA page_count") * kPageBytes; }

void TraceFile::seal(const char* ending) {
  commit();
  database_->run(kSetProcessKey, "state", "finished");
  database_->run(kSetProcessKey, "ending", ending);
  database_->execute("COMMIT; PRAGMA journal_mode = OFF");
}

void TraceFile::unseal() {
  database_->execute("PRAGMA journal_mode = WAL; BEGIN; DELETE FROM process WHERE key = 'ending'");
  database_->run(kSetProcessKey, "state", "recording");
  commit();
  reserve_log(0);
}

void TraceFile::abandon(std::int64_t time, const std::string& message) noexcept {
  database_->roll_back();
  shielded([&] {
    database_->run("INSERT INTO notices VALUES (?, 'write_failed', ?, 1)", time, message);
    database_->execute("PRAGMA journal_mode = OFF");
  });
}

}  // namespace whywait::injector
