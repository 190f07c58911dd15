#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

struct Outcome {
  struct Times {
    double start = 0, end = 0;
  };
  Table<WorkId, Times> works;
  Table<StepId, double> returns;
  double length = 0;  // To compare with that of the stretch's span.
  /// How often the orderings went round in a circle and one had to be broken. Contradictory timestamps cause that, and
  /// so does a fix that would deadlock the program.
  Index circles = 0;
};

/// A discrete-event run of the program's threads, streams, queues, copy engines and SMs. It always ends.
Outcome simulate(const Program& program);

class Agenda;
/// The same with a new agenda of the program's, which then has every moment's time.
Outcome simulate(const Program& program, Agenda& agenda);

}  // namespace whywait::analysis
