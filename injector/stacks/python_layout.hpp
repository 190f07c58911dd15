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
};

// clang-format off
inline constexpr std::array<PythonLayout, 5> kPythonLayouts{{
    {10,   24, -1, 24, 32, 96,  0,   176, 104, 112, 40, 120,  0},
    {11,   56,  8, 48, 32, 56, 69,   184, 112, 128, 72, 136,  0},
    {12,   56,  0,  8,  0, 56, 70,   192, 112, 128, 68, 136, 92},
    {13,   72, -1,  8,  0, 56, 70,   200, 112, 128, 68, 136, 92},
    {14,   72, -1,  8,  0, 56, 74,   208, 112, 128, 68, 136, 92},
}};
// clang-format on

// The same in all of them.
inline constexpr int kObjectSize = 16;
inline constexpr int kObjectType = 8;
inline constexpr int kObjectLength = 16;  // Of a bytes or str object.
inline constexpr int kTypeBasicSize = 32;
inline constexpr int kBytesData = 32;
inline constexpr int kFirstEntryOwner = 3;

// In the versions without co_version.
inline constexpr int kStringState = 32;
inline constexpr std::uint8_t kCompactAscii = 0x60;
inline constexpr int kAsciiData = 48;

}  // namespace whywait::stacks
