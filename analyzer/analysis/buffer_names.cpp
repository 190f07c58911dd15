#include "analyzer/analysis/buffer_names.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/arguments.hpp"
#include "analyzer/model/signature.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::BufferKind;

/// The line of a helper, in another file or with several callers, may allocate all of a program's buffers, and then
/// only its caller tells them apart.
std::string caller_of_helper(const model::Process& process, Index stack) {
  const model::Frame& own = process.sites[stack].user;
  const model::Frame& caller = process.sites[stack].outer;
  const auto comes_from_elsewhere = [&](const model::Buffer& buffer) {
    return buffer.stack < process.sites.size() && on_same_line(process.sites[buffer.stack].user, own) &&
           !on_same_line(process.sites[buffer.stack].outer, caller);
  };
  const auto& buffers = process.buffers.rows;
  const bool is_helper = caller.file != own.file || std::any_of(buffers.begin(), buffers.end(), comes_from_elsewhere);
  return own.line != 0 && caller.line != 0 && is_helper ? frame_label(process, caller) : "";
}

}  // namespace

Place place_of_buffer(const model::Process& process, model::BufferId id) {
  const model::Buffer& buffer = process.buffers.rows[id];
  Place place = place_of_stack(process, buffer.stack);
  // A pageable buffer's stack may be one that nothing of the user's has made.
  if (buffer.kind == BufferKind::Pageable && place.line == 0) return {};
  const std::string caller = place.label.empty() ? "" : caller_of_helper(process, buffer.stack);
  if (!caller.empty()) place.label += format(" (from {})", caller);
  return place;
}

std::string describe_buffer(const model::Process& process, model::BufferId id) {
  static constexpr EnumArray<BufferKind, const char*, model::kBufferKinds> kNouns{
      {"buffer", "pinned buffer", "host buffer", "managed buffer", "buffer", "range", "buffer", "host buffer",
       "tensor"}};
  const model::Buffer& buffer = process.buffers.rows[id];
  const std::string what = format("the {} {}", bytes_text(static_cast<double>(buffer.bytes)), kNouns[buffer.kind]);
  const char* made = buffer.kind == BufferKind::Registered ? "registered"
                     : buffer.kind == BufferKind::Virtual  ? "reserved"
                     : buffer.kind == BufferKind::Imported ? "imported"
                                                           : "allocated";
  if (const Place place = place_of_buffer(process, id); !place.label.empty())
    return format("{} {} at {}", what, made, place.label);
  const std::string first_use = source_label(process, buffer.first_use);
  return first_use.empty() ? format("{} at {:#x}", what, buffer.address)
                           : format("{} first used at {}", what, first_use);
}

std::string describe_use(const model::Process& process, OpId op, const model::Use& use) {
  if (use.buffer != kNone) return describe_buffer(process, use.buffer);
  if (use.address == 0) return "a CUDA array";
  if (is_kernel(process.ops.kind[op])) return "memory that CUDA did not allocate";
  return is_host_side(process.ops.kind[op], use) ? "its buffer on the host" : "a __device__ or __constant__ variable";
}

std::string describe_argument(const model::Process& process, OpId op, unsigned parameter) {
  if (!is_kernel(process.ops.kind[op])) {
    return format("the {} of the {}", process.ops.kind[op] == model::OpKind::Memset ? "value or address" : "addresses",
                  describe_op(process, op));
  }
  const auto parameters = model::parameters_of(process.strings[process.ops.name[op]]);
  std::string type(parameters && parameter < parameters->size() ? (*parameters)[parameter].type : "");
  if (!type.empty()) type = shortened(type) == type ? format(" ({})", type) : "";
  return format("argument {}{}{} of {}", parameter + 1, parameter == ArgumentChanges::kLast ? " or a later one" : "",
                type, describe_op(process, op));
}

}  // namespace whywait::analysis
