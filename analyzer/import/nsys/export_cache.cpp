#include "analyzer/import/nsys/export_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <random>
#include <tuple>

#include "analyzer/import/limits.hpp"
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/model/temporary.hpp"
#include "analyzer/model/text.hpp"
#include "trace/cache.hpp"

namespace whywait::import::nsys {
namespace {

// A name is a hash of the report's path, a dash, a hash of its version, and ".sqlite".
constexpr std::size_t kHashDigits = 16;
constexpr std::size_t kHashesLength = 2 * kHashDigits + 1;
constexpr std::time_t kAbandonedAfterSeconds = std::time_t{24} * 60 * 60;

std::string last_error() { return std::generic_category().message(errno); }

std::string bytes_at(const Descriptor& file, off_t offset, off_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(file.get(), bytes.data(), bytes.size(), offset)));
  return bytes;
}

/// The directory may be a link to one that holds other things.
bool is_cache_name(const std::string& name) {
  return name.size() > kHashesLength && name[kHashDigits] == '-' &&
         name.find_first_not_of("0123456789abcdef-") == kHashesLength &&
         name.compare(kHashesLength, std::strlen(".sqlite"), ".sqlite") == 0;
}

bool remove_unless_held(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));  // NFS locks exclusively only for a writer.
  const bool held = file && flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return !held && unlink(path.c_str()) == 0;
}

}  // namespace

ExportCache::ExportCache() {
  try {
    directory_ = std::filesystem::absolute(trace::cache_directory()) / "nsys";
  } catch (const std::runtime_error& error) {
    throw model::InputError(format("there is no cache for the export, as {}", error.what()));
  }
}

void ExportCache::make_private_directory() const {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(directory_).parent_path(), error);
  if (error) refuse(error.message());
  struct stat status {};
  if ((mkdir(directory_.c_str(), S_IRWXU) != 0 && errno != EEXIST) || stat(directory_.c_str(), &status) != 0)
    refuse(last_error());
  if (!S_ISDIR(status.st_mode)) refuse("it is not a directory");
  // An export holds the program's environment, and whoever can plant one decides what a report says.
  if (status.st_uid != geteuid()) refuse("it belongs to another user");
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0 && chmod(directory_.c_str(), S_IRWXU) != 0) refuse(last_error());
}

void ExportCache::refuse(const std::string& reason) const {
  throw model::InputError(
      format("the cache {} cannot be written ({}); set XDG_CACHE_HOME to a directory of your own", directory_, reason));
}

std::string ExportCache::name_for(const std::string& report) {
  const Descriptor file(open(report.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw model::InputError(last_error());
  // No copy can keep the change time. Where that is coarse, the ends tell: the session's header and the table of
  // sections. The device is left out, as it differs between the hosts that share a file system.
  const off_t end = std::min<off_t>(status.st_size, 64 << 10);
  const std::string version = format("{} {} {}.{} {}.{} {}{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                                     bytes_at(file, 0, end), bytes_at(file, status.st_size - end, end));
  const std::hash<std::string> hash;
  return format("{:016x}-{:016x}.sqlite", hash(std::filesystem::canonical(report)), hash(version));
}

Descriptor ExportCache::hold(const std::string& name) const {
  Descriptor file(open(path(name).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || status.st_uid != geteuid()) return Descriptor();
  flock(file.get(), LOCK_SH);
  try {
    // It may have been trimmed before the lock was taken, or cut short by a crash.
    if (!Database(path(name)).has_table("StringIds")) return Descriptor();
  } catch (const std::runtime_error&) {
    return Descriptor();
  }
  // The time of access, since a reader takes a new modification time for a write.
  const timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
  futimens(file.get(), times);
  return file;
}

void ExportCache::add(const std::string& name, IfBusy if_busy,
                      const std::function<void(const std::string&)>& write) const {
  make_private_directory();
  const std::string lock_path = path(name) + ".lock";
  const Descriptor lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock) refuse(last_error());
  if (flock(lock.get(), if_busy == IfBusy::Wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return;
  const model::Temporary lock_file(lock_path);
  if (hold(name)) return;

  // A directory, so that an nsys that outlives a signal has nowhere left to write.
  const model::Temporary partial(format("{}.{:08x}.partial", path(name), std::random_device()()));
  if (mkdir(partial.path().c_str(), S_IRWXU) != 0) refuse(last_error());
  const std::string output = partial.path() + "/export.sqlite";
  write(output);
  const Descriptor written(open(output.c_str(), O_RDONLY | O_CLOEXEC));
  if (!written || fsync(written.get()) != 0 || std::rename(output.c_str(), path(name).c_str()) != 0)
    refuse(last_error());
}

void ExportCache::trim(const std::string& added, const std::set<std::string>& spared) const {
  std::vector<std::tuple<std::time_t, std::string, std::uint64_t>> removable;
  std::uint64_t total = 0;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(directory_, ignored), end; entry != end; entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    struct stat status {};
    if (!is_cache_name(name) || lstat(path(name).c_str(), &status) != 0) continue;
    if (!name.ends_with(".sqlite")) {
      if (std::time(nullptr) - status.st_mtime > kAbandonedAfterSeconds) remove_all(entry->path(), ignored);
      continue;
    }
    const bool needed = name == added || spared.contains(name);
    const bool outdated = name.compare(0, kHashDigits, added, 0, kHashDigits) == 0;
    if (!needed && outdated && remove_unless_held(path(name))) continue;
    total += status.st_size;
    if (!needed) removable.emplace_back(status.st_atime, name, status.st_size);
  }
  std::sort(removable.begin(), removable.end());
  for (const auto& [used, name, bytes] : removable) {
    if (total > limits::kCachedExportBytes && remove_unless_held(path(name))) total -= bytes;
  }
}

}  // namespace whywait::import::nsys
