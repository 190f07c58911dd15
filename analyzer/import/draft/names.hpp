#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/calls.hpp"
#include "analyzer/model/operations.hpp"

/// What the names in a trace mean, whatever its source.
namespace whywait::import {

/// "cudaMemcpyAsync_ptsz_v7000" gives "cudaMemcpyAsync".
std::string_view plain_api_name(std::string_view name);

/// The kind of a plain API name, or nothing for a call that only reads or sets a property.
std::optional<model::ApiKind> api_kind_of(std::string_view name);

model::OpKind kernel_kind_of(std::string_view demangled_name);

/// Without the counters that PyTorch appends: "ProfilerStep#12", "aten::mul, seq = 4, op_id = 9".
std::string_view plain_range_name(std::string_view name);

/// Whether a range of this NVTX domain, or of this name, marks a library's inner workings and not the user's work.
bool is_runtimes_domain(std::string_view domain);
bool is_runtimes_range(std::string_view name);

model::OverheadKind overhead_kind_of(std::string_view name);

/// With each byte that is not part of a UTF-8 character spelt as \xNN, so that different names stay different.
std::string as_valid_utf8(std::string_view text);

}  // namespace whywait::import
