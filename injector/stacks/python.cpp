#include "injector/stacks/python.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "injector/stacks/hash_table.hpp"
#include "injector/stacks/line_table.hpp"

namespace whywait::stacks {
namespace {

constexpr int kMaxPythonFrames = 128;

template <typename Value>
Value field(const char* object, int offset) {
  Value value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

template <typename Pointer>
bool look_up(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  if (pointer == nullptr) dlerror();  // The host must not find an error of ours.
  return pointer != nullptr;
}

/// From "3.12.4" or "3.13.0rc1". Layouts still change between alpha and beta releases.
const PythonLayout* layout_of(const std::string& version, bool free_threaded) {
  int minor = 0;
  if (std::sscanf(version.c_str(), "3.%d", &minor) != 1 || version.find_first_of("ab") != std::string::npos) {
    return nullptr;
  }
  for (const PythonLayout& layout : kPythonLayouts) {
    if (layout.minor == minor && layout.free_threaded == free_threaded) return &layout;
  }
  return nullptr;
}

/// Mixes in the length and the last 16 bytes, which for a short string begin in its object's header.
std::uint64_t mix_tail(std::uint64_t hash, const char* bytes, std::ptrdiff_t length) {
  const char* end = bytes + length;
  return mix(hash + length, field<std::uint64_t>(end, -16) * 0x9E3779B97F4A7C15 + field<std::uint64_t>(end, -8));
}

}  // namespace

void append_utf8(std::string& text, std::uint32_t character) {
  const bool undecoded_byte = character >= 0xDC80 && character <= 0xDCFF;  // How Python holds a non-UTF-8 path.
  if (character < 0x80 || undecoded_byte) {
    text += static_cast<char>(character);
    return;
  }
  const int trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80 >> trailing) | (character >> (6 * trailing)));
  for (int byte = trailing - 1; byte >= 0; --byte) text += static_cast<char>(0x80 | ((character >> (6 * byte)) & 0x3F));
}

std::unique_ptr<Python> Python::find(std::string& warning) {
  const char* (*describe)() = nullptr;
  if (!look_up(describe, "Py_GetVersion")) return nullptr;
  const std::string_view description = describe();
  const std::string version(description.substr(0, description.find(' ')));

  auto python = std::make_unique<Python>();
  const PythonLayout* layout = layout_of(version, description.find("free-threading") != std::string_view::npos);
  Object object_type = nullptr;
  // Reference-tracing builds have larger object headers, and so fail the checks of size.
  if (layout != nullptr && look_up(object_type, "PyBaseObject_Type") && look_up(python->code_type_, "PyCode_Type") &&
      field<std::ptrdiff_t>(object_type, layout->type_basic_size()) == layout->object_size() &&
      field<std::ptrdiff_t>(python->code_type_, layout->type_basic_size()) == layout->code_size &&
      look_up(python->evaluator_, "_PyEval_EvalFrameDefault") &&
      look_up(python->this_thread_, "PyGILState_GetThisThreadState") &&
      look_up(python->is_finalizing_, layout->minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing") &&
      look_up(python->line_at_, "PyCode_Addr2Line") && look_up(python->character_at_, "PyUnicode_ReadChar")) {
    python->layout_ = *layout;
    return python;
  }
  warning = "Python lines were not recorded: this is " + std::string(layout != nullptr ? "a special build of " : "") +
            "Python " + version + ", and whywait reads the standard and free-threaded builds of 3." +
            std::to_string(kPythonLayouts.front().minor) + " to 3." + std::to_string(kPythonLayouts.back().minor) + ".";
  return nullptr;
}

inline Python::Object Python::instructions_of(Object frame, Object code) const {
  const int copy = layout_.frame_copy == 0 ? 0 : field<int>(frame, layout_.frame_copy);
  if (copy == 0) return code + layout_.code_size;
  // Another thread may replace the array by a larger one. Python's allocator leaves the old one mapped.
  const auto* slot = reinterpret_cast<const Object*>(code + layout_.code_copies);
  while (true) {
    const Object copies = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    const Object own = __atomic_load_n(reinterpret_cast<const Object*>(copies + kCopyEntries) + copy, __ATOMIC_ACQUIRE);
    if (copies == __atomic_load_n(slot, __ATOMIC_ACQUIRE)) return own;
  }
}

template <typename Visit>
void Python::for_each_frame(Visit visit) const {
  // At shutdown the interpreter frees the frames of daemon threads under them.
  const Object thread = is_finalizing_() != 0 ? nullptr : this_thread_();
  if (thread == nullptr) return;
  auto frame = field<Object>(thread, layout_.thread_frame);
  if (frame != nullptr && layout_.cframe_frame >= 0) frame = field<Object>(frame, layout_.cframe_frame);
  for (int depth = 0; frame != nullptr && depth < kMaxPythonFrames;
       frame = field<Object>(frame, layout_.frame_previous), ++depth) {
    if (layout_.frame_owner != 0 && field<char>(frame, layout_.frame_owner) >= kFirstEntryOwner) continue;
    const auto code = reinterpret_cast<Object>(field<std::uintptr_t>(frame, layout_.frame_code) & ~kPointerTag);
    if (code == nullptr || field<Object>(code, layout_.object_type()) != code_type_) continue;
    const std::ptrdiff_t position = layout_.minor == 10
                                        ? 2 * field<int>(frame, layout_.frame_position)
                                        : field<Object>(frame, layout_.frame_position) - instructions_of(frame, code);
    visit(code, static_cast<int>(position));
  }
}

/// The address alone will not do: a notebook's next cell is compiled into the memory of the last.
std::uint64_t Python::identity_of(Object code) const {
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  if (layout_.code_version != 0)
    return mix(address, std::uint64_t{field<std::uint32_t>(code, layout_.code_version)} << 32);
  const auto lines = field<Object>(code, layout_.code_line_table);
  const auto file = field<Object>(code, layout_.code_file);
  std::uint64_t hash = mix(address, std::uint64_t{field<std::uint32_t>(code, layout_.code_first_line)} << 32);
  hash = mix_tail(hash ^ field<std::uintptr_t>(code, layout_.code_name), lines + layout_.bytes_data(),
                  field<std::ptrdiff_t>(lines, layout_.object_length()));
  const auto length = field<std::ptrdiff_t>(file, layout_.object_length());
  if ((field<std::uint32_t>(file, layout_.string_state()) >> layout_.string_kind_bit & kCompactAscii) ==
      kCompactAscii) {
    return mix_tail(hash, file + layout_.ascii_data, length);
  }
  for (std::ptrdiff_t at = std::max<std::ptrdiff_t>(0, length - 16); at < length; ++at) {
    hash = mix(hash, character_at_(file, at));
  }
  return hash;
}

std::uint64_t Python::fingerprint() const {
  std::uint64_t hash = 0;
  for_each_frame([&](Object code, int position) { hash = mix(hash, identity_of(code) + position); });
  return hash;
}

std::string Python::text_of(Object string) const {
  const std::ptrdiff_t length =
      std::min<std::ptrdiff_t>(field<std::ptrdiff_t>(string, layout_.object_length()), kLongestText);
  std::string text;
  text.reserve(length);
  for (std::ptrdiff_t at = 0; at < length; ++at) append_utf8(text, character_at_(string, at));
  return text;
}

int Python::line_of(Object code, int position) const {
  if (!layout_.free_threaded) return line_at_(code, position);
  // Some of these builds lock the code object in that function, which a thread inside a native call must not do.
  const auto table = field<Object>(code, layout_.code_line_table);
  const std::string_view encoded(table + layout_.bytes_data(), field<std::size_t>(table, layout_.object_length()));
  return LineTable(layout_.minor, encoded, field<int>(code, layout_.code_first_line)).line_at(position).value_or(0);
}

std::vector<Frame> Python::frames() const {
  std::vector<Frame> frames;
  for_each_frame([&](Object code, int position) {
    const int line = line_of(code, position);
    if (line <= 0) return;  // The interpreter's own shim, such as the one that checks what __init__ returned.
    frames.push_back({.function = text_of(field<Object>(code, layout_.code_name)),
                      .file = text_of(field<Object>(code, layout_.code_file)),
                      .line = static_cast<std::uint32_t>(line)});
  });
  return frames;
}

}  // namespace whywait::stacks
