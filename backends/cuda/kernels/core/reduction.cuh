// Combining one value from each thread of a step, across its parts, in an order that follows from its Work alone.
#pragma once

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"

namespace sheaf::cuda {

/// A Value starts as the neutral one. It has `add(other)`, and `over(team)`, which gives every thread the team's total.
template <class Value>
struct Reduction {
  Scratch<Value> part_totals;
  Counters finished;

  static Reduction of(const Work& work, Recorder& recorder) {
    if (work.parts == 1) return {};
    return {recorder.scratch<Value>(work.parts), recorder.counters(1)};
  }

  /// True for the team that finishes last, in whose threads `value` is then the total.
  __device__ bool finish(const Step& step, Value& value) const {
    const Team team = step.team();
    value = value.over(team);
    if (step.parts() == 1) return true;
    Value* totals = step.data(part_totals);
    if (team.rank() == 0) totals[step.part()] = value;
    if (!step.arrives_last(finished, 0, step.parts())) return false;
    value = {};
#pragma unroll(sizeof(Value) <= 8 ? 4 : 1)
    for (int part = team.rank(); part < step.parts(); part += team.size()) value.add(totals[part]);
    value = value.over(team);
    return true;
  }
};

}  // namespace sheaf::cuda
