#include "analyzer/analysis/replay/scene.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

template <typename Row, typename RowId>
Index find_row(const std::vector<Row>& rows, RowId Row::*column, RowId value) {
  const auto found =
      std::partition_point(rows.begin(), rows.end(), [&](const Row& row) { return row.*column < value; });
  return found != rows.end() && (*found).*column == value ? static_cast<Index>(found - rows.begin()) : kNone;
}

}  // namespace

Index Scene::find_op(OpId op) const { return find_row(ops, &SceneOp::op, op); }

Index Scene::find_call(CallId call) const { return find_row(calls, &SceneCall::call, call); }

}  // namespace whywait::analysis
