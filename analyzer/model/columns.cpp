#include "analyzer/model/calls.hpp"
#include "analyzer/model/operations.hpp"

namespace whywait::model {

OpId Operations::add(const Operation& row) {
  start.push_back(row.start);
  end.push_back(row.end);
  bytes.push_back(row.bytes);
  name.push_back(row.name);
  stream.push_back(row.stream);
  call.push_back(row.call);
  channel.push_back(row.channel);
  launch.push_back(row.launch);
  graph_node.push_back(row.graph_node);
  kind.push_back(row.kind);
  memory.push_back(row.memory);
  given.push_back(row.given);
  flags.push_back(row.flags);
  return end_id() - 1;
}

Operation Operations::row(OpId op) const {
  return {start[op],  end[op],        bytes[op], name[op],   stream[op], call[op], channel[op],
          launch[op], graph_node[op], kind[op],  memory[op], flags[op],  given[op]};
}

CallId Calls::add(const Call& row) {
  start.push_back(row.start);
  end.push_back(row.end);
  thread.push_back(row.thread);
  api.push_back(row.api);
  stream.push_back(row.stream);
  record.push_back(row.record);
  stack.push_back(row.stack);
  flags.push_back(row.flags);
  result.push_back(row.result);
  given.push_back(row.given);
  return end_id() - 1;
}

}  // namespace whywait::model
