#include "analyzer/import/kineto/input.hpp"

#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/import/limits.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::kineto {
namespace {

constexpr unsigned kBlockBytes = 1 << 17;

}  // namespace

Input::Input(const std::string& path, Progress progress)
    : file_(gzopen(path.c_str(), "rbe"), gzclose),
      file_bytes_(std::filesystem::file_size(path)),
      progress_(std::move(progress)),
      buffer_(kBlockBytes + 1),
      next_(buffer_.data()),
      end_(buffer_.data()) {
  if (!file_) throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  refill();
}

bool Input::refill() {
  before_ += end_ - buffer_.data();
  const int count = exhausted_ ? 0 : gzread(file_.get(), buffer_.data(), kBlockBytes);
  // Asked after every read, since zlib 1.3.2 forgets a truncation at the next one.
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_BUF_ERROR) throw model::InputError("is a truncated gzip file; copy or save it again");
  if (code == Z_ERRNO) throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  if (code != Z_OK) throw model::InputError("is a damaged gzip file; copy or save it again");
  exhausted_ = count == 0;
  next_ = buffer_.data();
  end_ = next_ + count;
  buffer_[count] = '\0';

  const auto consumed = static_cast<std::uint64_t>(std::max<z_off_t>(gzoffset(file_.get()), 1));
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
