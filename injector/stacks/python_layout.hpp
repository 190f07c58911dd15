#pragma once

#include <array>
#include <cstdint>

namespace whywait::stacks {

/// Where one minor version of 64-bit CPython keeps what a stack needs, as byte offsets. 0 stands for a field that the
/// version lacks, except where it is plainly the first.
struct PythonLayout {
  int minor = 0;

  int thread_frame = 0;    // PyThreadState: frame, cframe or current_frame
  int cframe_frame = -1;   // _PyCFrame::current_frame; -1 where the thread points straight at the frame
  int frame_previous = 0;  // PyFrameObject or _PyInterpreterFrame: f_back or previous
  int frame_code = 0;      // f_code or f_executable
  int frame_position = 0;  // f_lasti, prev_instr or instr_ptr
  int frame_owner = 0;     // owner, which is 3 or more for the interpreter's own entry frames

  int code_size = 0;  // PyCode_Type.tp_basicsize, which from 3.11 is where the instructions start
  int code_file = 0;
  int code_name = 0;  // co_qualname, or co_name
  int code_first_line = 0;
  int code_line_table = 0;
  int code_version = 0;  // co_version, a serial number

  int ascii_data = 0;    // sizeof(PyASCIIObject)
  int compact_data = 0;  // sizeof(PyCompactUnicodeObject)

  bool free_threaded = false;
  int string_kind_bit = 2;  // Of PyASCIIObject::state. The bits of kCompactAscii follow its three.
  int frame_copy = 0;       // tlbc_index: which copy of the instructions it runs. The first is in the code object.
  int code_copies = 0;      // co_tlbc

  constexpr int object_size() const { return free_threaded ? 32 : 16; }
  constexpr int object_type() const { return object_size() - 8; }
  constexpr int object_length() const { return object_size(); }  // Of a bytes or str object.
  constexpr int type_basic_size() const { return object_size() + 16; }
  constexpr int bytes_data() const { return object_size() + 16; }
  constexpr int string_state() const { return object_size() + 16; }
  constexpr int gil_holder() const { return free_threaded ? 16 : 8; }
  constexpr int gil_locked() const { return gil_holder() + 8; }
  constexpr std::size_t gil_size() const { return gil_holder() + 200; }
};

// clang-format off
inline constexpr std::array<PythonLayout, 9> kPythonLayouts{{
    {10,   24, -1, 24, 32, 96,  0,   176, 104, 112, 40, 120,  0,   48, 72},
    {11,   56,  8, 48, 32, 56, 69,   184, 112, 128, 72, 136,  0,   48, 72},
    {12,   56,  0,  8,  0, 56, 70,   192, 112, 128, 68, 136, 92,   40, 56},
    {13,   72, -1,  8,  0, 56, 70,   200, 112, 128, 68, 136, 92,   40, 56},
    {14,   72, -1,  8,  0, 56, 74,   208, 112, 128, 68, 136, 92,   40, 56},
    {15,   72, -1,  8,  0, 56, 74,   208, 112, 128, 68, 136, 92,   40, 56},
    {13,   72, -1,  8,  0, 56, 70,   216, 128, 144, 84, 152, 108,  56, 72,   true, 2},
    {14,   72, -1,  8,  0, 56, 78,   232, 128, 144, 84, 152, 108,  56, 72,   true, 8, 72, 224},
    {15,   72, -1,  8,  0, 56, 78,   232, 128, 144, 84, 152, 108,  56, 72,   true, 8, 72, 224},
}};
// clang-format on

/// The same for what the sampler needs to find other threads. Both builds of a version share it.
struct RuntimeLayout {
  /// From 3.13 the next four move between patch releases, so these are where _PyRuntime's debug offsets give them.
  bool published = false;
  int interpreters = 0;  // _PyRuntime: interpreters.head
  int threads = 0;       // PyInterpreterState: tstate_head or threads.head
  int gc = 0;            // PyInterpreterState: gc
  int collecting = 0;    // _gc_runtime_state: collecting

  int runtime_gil = 0;     // _PyRuntime: ceval.gil, until 3.11
  int gil = 0;             // PyInterpreterState: ceval.gil, a pointer
  int thread_pthread = 0;  // PyThreadState: thread_id
};

// clang-format off
inline constexpr std::array<RuntimeLayout, 6> kRuntimeLayouts{{
    {false, 32,  8, 616, 200,   352,   0, 176},
    {false, 40, 16, 648, 200,   360,   0, 152},
    {false, 40, 72, 112, 200,     0, 384, 136},
    {true,  40, 72,  80, 576,     0,  16, 152},
    {true,  40, 72,  88, 656,     0,  16, 152},
    {true,  40, 72,  88, 760,     0,  16, 176},
}};
// clang-format on

constexpr const RuntimeLayout& runtime_layout(const PythonLayout& layout) {
  return kRuntimeLayouts[layout.minor - kPythonLayouts.front().minor];
}

// The same in all of them.
inline constexpr int kFirstEntryOwner = 3;
inline constexpr std::uintptr_t kPointerTag = 3;  // From 3.14, the low bits of a frame's pointer to its code.
inline constexpr std::uint32_t kCompact = 0x08;   // In a string's state, counted from its kind.
inline constexpr std::uint32_t kCompactAscii = 0x18;
inline constexpr int kCopyEntries = 8;      // Of a _PyCodeArray.
inline constexpr int kMainInterpreter = 8;  // After interpreters.head.
inline constexpr int kThreadNext = 8;
inline constexpr int kThreadInterpreter = 16;

}  // namespace whywait::stacks
