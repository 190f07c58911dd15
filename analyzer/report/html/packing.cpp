#include "analyzer/report/html/packing.hpp"

#include <zlib.h>

#include <new>
#include <utility>

namespace whywait::report {
namespace {

// Higher levels take several times as long to save a few percent, since times are mostly noise.
constexpr int kDeflateLevel = 3;

/// Seven bits a byte, lowest first.
void put_number(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void put_signed(std::string& bytes, std::int64_t number) {
  put_number(bytes, number < 0 ? -2 * number - 1 : 2 * number);
}

/// Zero for none, else one more than the signed step from the last that was something.
void put_references(std::string& bytes, const Lane::Row& row, model::Index Slice::*field) {
  std::int64_t last = 0;
  for (const Slice& slice : row) {
    const std::int64_t step = slice.*field - last;
    put_number(bytes, slice.*field == model::kNone ? 0 : step < 0 ? -2 * step : 2 * step + 1);
    if (slice.*field != model::kNone) last = slice.*field;
  }
}

std::string base64(const std::vector<Bytef>& bytes) {
  static constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t byte = 0; byte < count; ++byte) group |= std::uint32_t{bytes[at + byte]} << (16 - 8 * byte);
    for (std::size_t digit = 0; digit < 4; ++digit)
      text += digit <= count ? kDigits[group >> (18 - 6 * digit) & 63] : '=';
  }
  return text;
}

}  // namespace

void pack_slices(const std::vector<Lane>& lanes, std::string& bytes) {
  for (const Lane& lane : lanes) {
    for (const Lane::Row& row : lane.rows) {
      for (const Slice& slice : row) put_number(bytes, slice.label);
      for (const Slice& slice : row) put_number(bytes, slice.when.length());
      model::Time free = 0;
      for (const Slice& slice : row) put_signed(bytes, slice.when.start - std::exchange(free, slice.when.end));
      put_references(bytes, row, &Slice::item);
      put_references(bytes, row, &Slice::link);
    }
  }
}

std::string pack_drawing(std::string_view header, std::string_view slices) {
  std::string plain;
  put_number(plain, header.size());
  plain.append(header).append(slices);
  uLongf size = compressBound(plain.size());
  std::vector<Bytef> deflated(size);
  if (compress2(deflated.data(), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size(), kDeflateLevel) !=
      Z_OK)
    throw std::bad_alloc();
  deflated.resize(size);
  return base64(deflated);
}

}  // namespace whywait::report
