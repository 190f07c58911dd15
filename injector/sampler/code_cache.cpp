#include "injector/sampler/code_cache.hpp"

#include <algorithm>
#include <array>

#include "injector/stacks/hash_table.hpp"

namespace whywait::injector::sampler {
namespace {

constexpr std::size_t kMostCachedBytes = 8 << 20;
constexpr std::size_t kLongestLineTable = 4 << 20;
constexpr std::size_t kLongestWitness = 128;
constexpr std::uint64_t kUsesOfOldCode = 32;
constexpr std::uint64_t kUsesPerCheck = 16;

std::uint64_t mix_text(std::uint64_t hash, std::string_view text) {
  return stacks::mix(hash, std::hash<std::string_view>()(text));
}

}  // namespace

void CodeCache::begin_stack() {
  ++stack_;
  if (bytes_ <= kMostCachedBytes) return;
  entries_.clear();
  bytes_ = 0;
}

const Code* CodeCache::find(Address address, bool seems_steady) {
  if (const auto known = entries_.find(address); known != entries_.end()) {
    Entry& entry = known->second;
    if (entry.decoded_in == stack_) return nullptr;
    if (entry.checked_in == stack_) return &entry.code;
    ++entry.uses;
    if (entry.uses > kUsesOfOldCode && seems_steady && entry.uses % kUsesPerCheck != 0) return &entry.code;
    if (is_unchanged(entry)) {
      entry.checked_in = stack_;
      return &entry.code;
    }
    entries_.erase(known);
  }
  if (std::optional<Entry> entry = decode(address)) {
    bytes_ += sizeof(Entry) + entry->code.name.size() + entry->code.file.size() + entry->code.lines.bytes();
    entries_.emplace(address, std::move(*entry));
  }
  return nullptr;
}

bool CodeCache::is_unchanged(const Entry& entry) const {
  std::array<char, kLongestWitness> copy{};
  std::uint64_t testimony = 0;
  for (const Piece& piece : entry.witnesses) {
    if (!memory_.read(piece.address, copy.data(), piece.bytes)) return false;
    testimony = mix_text(testimony, {copy.data(), piece.bytes});
  }
  return testimony == entry.testimony;
}

std::optional<CodeCache::Entry> CodeCache::decode(Address address) const {
  const stacks::PythonLayout& layout = image_.layout;
  std::array<char, 256> copy{};
  if (!memory_.read(address, copy.data(), layout.code_size) ||
      field_of<Address>(copy.data(), layout.object_type()) != image_.code_type) {
    return std::nullopt;
  }
  // These fields include the serial number, where there is one, and the pointers that are followed below.
  const std::string_view constant(copy.data() + layout.code_first_line,
                                  layout.code_line_table + sizeof(Address) - layout.code_first_line);
  Entry entry{.witnesses = {{address + layout.code_first_line, constant.size()}},
              .testimony = mix_text(0, constant),
              .decoded_in = stack_};
  const auto name = text_at(field_of<Address>(copy.data(), layout.code_name), entry);
  const auto file = text_at(field_of<Address>(copy.data(), layout.code_file), entry);
  const auto lines = bytes_at(field_of<Address>(copy.data(), layout.code_line_table), entry);
  if (!name || !file || !lines) return std::nullopt;
  entry.code = {mix_text(mix_text(0, *name), *file), *name, *file,
                stacks::LineTable(layout.minor, *lines, field_of<int>(copy.data(), layout.code_first_line))};
  return entry;
}

std::optional<std::string> CodeCache::text_at(Address string, Entry& entry) const {
  const stacks::PythonLayout& layout = image_.layout;
  std::array<char, 64> head{};
  if (!memory_.read(string, head.data(), layout.string_state() + sizeof(std::uint32_t)) ||
      field_of<Address>(head.data(), layout.object_type()) != image_.string_type) {
    return "?";  // A subclass of str, whose characters lie elsewhere.
  }
  const auto state = field_of<std::uint32_t>(head.data(), layout.string_state()) >> layout.string_kind_bit;
  const std::size_t width = state & 7;
  if ((state & stacks::kCompact) == 0 || (width != 1 && width != 2 && width != 4)) return std::nullopt;
  const bool ascii = (state & stacks::kCompactAscii) == stacks::kCompactAscii;
  const std::size_t length = std::min(field_of<std::size_t>(head.data(), layout.object_length()), stacks::kLongestText);
  const auto characters =
      contents_at(string + (ascii ? layout.ascii_data : layout.compact_data), length * width, entry);
  if (!characters) return std::nullopt;
  std::string text;
  for (std::size_t at = 0; at < characters->size(); at += width) {
    std::uint32_t character = 0;
    std::memcpy(&character, characters->data() + at, width);
    stacks::append_utf8(text, character);
  }
  return text;
}

std::optional<std::string> CodeCache::bytes_at(Address bytes, Entry& entry) const {
  const auto length = memory_.read<std::size_t>(bytes + image_.layout.object_length());
  if (!length || *length > kLongestLineTable) return std::nullopt;
  return contents_at(bytes + image_.layout.bytes_data(), *length, entry);
}

std::optional<std::string> CodeCache::contents_at(Address data, std::size_t bytes, Entry& entry) const {
  std::string contents(bytes + 1, '\0');  // With the terminator, which tells it from longer contents.
  if (!memory_.read(data, contents.data(), contents.size())) return std::nullopt;
  // Without a serial number, even the pointers may be the same: the parts of new code take the places of the old's.
  if (image_.layout.code_version == 0) {
    const std::size_t skipped = contents.size() - std::min(contents.size(), kLongestWitness);
    entry.witnesses.push_back({data + skipped, contents.size() - skipped});
    entry.testimony = mix_text(entry.testimony, std::string_view(contents).substr(skipped));
  }
  contents.pop_back();
  return contents;
}

}  // namespace whywait::injector::sampler
