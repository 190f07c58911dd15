#include "analyzer/import/kineto/input.hpp"

#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/import/limits.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::kineto {
namespace {

// Telling what a file is takes only its first block, which is read without a thread. Blocks then double,
// so that a job's many small files do not each cost the memory of a large one.
constexpr unsigned kFirstBlockBytes = 1 << 16, kBlockBytes = 1 << 20;

}  // namespace

Input::Input(const std::string& path, Progress progress)
    : file_(gzopen(path.c_str(), "rbe"), gzclose),
      file_bytes_(std::filesystem::file_size(path)),
      progress_(std::move(progress)) {
  if (!file_) throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  refill();
}

Input::Block Input::read(std::vector<Ch> bytes, unsigned most) {
  bytes.resize(most + sizeof(Word));
  const int count = gzread(file_.get(), bytes.data(), most);
  // Asked after every read, since zlib 1.3.2 forgets a truncation at the next one.
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_BUF_ERROR) throw model::InputError("is a truncated gzip file; copy or save it again");
  if (code == Z_ERRNO) throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  if (code != Z_OK) throw model::InputError("is a damaged gzip file; copy or save it again");
  bytes[count] = '\0';
  return {std::move(bytes), static_cast<std::size_t>(count),
          static_cast<std::uint64_t>(std::max<z_off_t>(gzoffset(file_.get()), 1))};
}

bool Input::refill() {
  before_ += end_ - buffer_.data();
  next_ = end_ = buffer_.data();
  if (exhausted_) return false;
  auto [bytes, count, consumed] =
      ahead_.valid() ? ahead_.get() : read({}, std::clamp<std::uint64_t>(before_, kFirstBlockBytes, kBlockBytes));
  buffer_.swap(bytes);
  exhausted_ = count == 0;
  next_ = buffer_.data();
  end_ = next_ + count;
  if (count == kBlockBytes)
    ahead_ = model::start_or_defer(
        [this, spare = std::move(bytes)]() mutable { return read(std::move(spare), kBlockBytes); });

  if (before_ > limits::kGzipRatioFromBytes && before_ / consumed > limits::kGzipRatio) {
    throw model::InputError(
        format("expands more than the limit of {} times; if it is a trace, unpack it first", limits::kGzipRatio));
  }
  if (before_ > limits::kFileBytes) {
    throw model::InputError(format("expands past the size limit of {}", bytes_text(limits::kFileBytes)));
  }
  if (bytes_without_token_ > limits::kValueBytes) {
    throw model::InputError(format("holds a JSON value or gap above the limit of {}", bytes_text(limits::kValueBytes)));
  }
  bytes_without_token_ += count;
  if (progress_) progress_(std::min(1.0, static_cast<double>(consumed) / static_cast<double>(file_bytes_ + 1)));
  return count > 0;
}

}  // namespace whywait::import::kineto
