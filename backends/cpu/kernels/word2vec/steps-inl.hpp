// The arithmetic of word2vec. A step finds its products, turns them into pushes, and adds rows weighted by those. Each
// pass goes across the rows a vector at a time with the targets in registers.
#if defined(SHEAF_CPU_WORD2VEC_STEPS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_WORD2VEC_STEPS
#undef SHEAF_CPU_WORD2VEC_STEPS
#else
#define SHEAF_CPU_WORD2VEC_STEPS
#endif

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <utility>

#include "kernels/core/simd-inl.hpp"
#include "kernels/word2vec/step.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE::steps {

using word2vec::Step;
using word2vec::step_inputs;
using word2vec::step_targets;

using D = Wide<float>;
using V = hn::Vec<D>;
inline constexpr int lane_count = lanes<float>;

/// An input has a place for each target in a list of products or pushes. A vector holds those of this many inputs.
inline constexpr int inputs_per_vector = std::max(1, lane_count / step_targets);
inline constexpr int places = inputs_per_vector * step_targets;

#if HWY_TARGET == HWY_AVX2

/// Loads and stores the first `Count` lanes with narrow instructions. The other lanes load as zero.
template <int Count>
struct FirstLanes {
  using Few = hn::CappedTag<float, Count>;

  HWY_INLINE V load(const float* from) const {
    return hn::ZeroExtendVector(D(), hn::Vec<hn::Half<D>>{hn::LoadU(Few(), from).raw});
  }
  HWY_INLINE void store(V vector, float* to) const { hn::StoreU(hn::Vec<Few>{hn::LowerHalf(vector).raw}, Few(), to); }
};

/// The next step loads most of these rows again, and would have to wait for a masked or an overlapping store.
template <class Body>
HWY_INLINE void across_rest(std::int64_t column, std::int64_t count, const Body& body) {
  if ((count & 4) != 0) body(FirstLanes<4>(), column);
  if ((count & 2) != 0) body(FirstLanes<2>(), column + (count & 4));
  if ((count & 1) != 0) body(FirstLanes<1>(), column + (count & 6));
}

#else

template <class Body>
HWY_INLINE void across_rest(std::int64_t column, std::int64_t count, const Body& body) {
  if (lane_count > 1 && count != 0) body(SomeLanes<D>(count), column);
}

#endif

/// Calls `body(some, column)` for each vector of a row, from `column` on.
template <class Body>
HWY_INLINE void across(std::int64_t width, const Body& body, std::int64_t column = 0) {
  for (; column + lane_count <= width; column += lane_count) body(AllLanes<D>(), column);
  across_rest(column, width - column, body);
}

/// Calls `body(vectors, some, column)` for runs of vectors, so that one loop over the inputs serves several.
template <class Body>
HWY_INLINE void across_in_runs(std::int64_t width, const Body& body) {
  constexpr std::integral_constant<std::int64_t, 4> run;
  constexpr std::integral_constant<std::int64_t, 1> one;
  std::int64_t column = 0;
  for (; column + run * lane_count <= width; column += run * lane_count) body(run, AllLanes<D>(), column);
  const auto single = [&](const auto& some, std::int64_t at) HWY_ATTR { body(one, some, at); };
  across(width, single, column);
}

/// Each lane of the result is the sum of the lanes of one vector. Only the first `Targets` of each input count.
template <int Targets, int First = 0, int Count = lane_count>
HWY_INLINE V sums_of_lanes(const V* vectors) {
  if constexpr (lane_count > 1 && First % step_targets >= Targets) {
    return hn::Zero(D());
  } else if constexpr (Count == 1) {
    return vectors[First];
  } else {
    const V low = sums_of_lanes<Targets, First, Count / 2>(vectors);
    const V high = sums_of_lanes<Targets, First + Count / 2, Count / 2>(vectors);
    return hn::Add(even_lanes<D>(low, high), odd_lanes<D>(low, high));
  }
}

/// 1 / (1 + e^x), to about 2e-7. With e^x = 2^n e^r, and the Pade approximant (p + q) / (p - q) for e^r, it takes one
/// division.
HWY_INLINE V falling_logistic(V x) {
  const auto all = [](float value) HWY_ATTR { return hn::Set(D(), value); };
  x = hn::Min(hn::Max(x, all(-20)), all(20));
  const V rounder = all(0x1.8p23F + 127);  // adding it leaves n's biased exponent in the lowest bits
  const V shifted = hn::MulAdd(x, all(1.44269504F), rounder);
  const V r = hn::NegMulAdd(hn::Sub(shifted, rounder), all(0.693147181F), x);
  const V power = hn::BitCast(D(), hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), shifted)));
  const V square = hn::Mul(r, r);
  const V p = hn::MulAdd(square, all(1.0F / 10), all(1));
  const V q = hn::Mul(r, hn::MulAdd(square, all(1.0F / 120), all(0.5F)));
  const V below = hn::Sub(p, q);
  return hn::Div(below, hn::MulAdd(power, hn::Add(p, q), below));
}

/// Writes `rate * (label - logistic(product))` for each place, given the lanes that sum to each product.
template <int Targets>
HWY_INLINE void store_pushes(const V* partial, const Step& step, float* pushes) {
  const hn::RebindToUnsigned<D> bits;
  HWY_ALIGN static constexpr std::uint32_t bit_of_place[] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const V rate = hn::Set(D(), step.rate);
#pragma GCC unroll 16
  for (int place = 0; place < Targets; place += lane_count) {
    const V negated = hn::Neg(sums_of_lanes<Targets>(partial + place));
    const auto positive = hn::TestBit(hn::Set(bits, step.positives), hn::Load(bits, bit_of_place + place));
    const V wanted = hn::IfThenElseZero(hn::RebindMask(D(), positive), rate);
    hn::Store(hn::NegMulAdd(rate, falling_logistic(negated), wanted), D(), pushes + place);
  }
}

/// Asks for the part at `column` of the rows that are wanted next: a share of them in each of a step's passes. Spread
/// through the step, these never queue up.
template <int Pass, int Passes>
HWY_INLINE void prefetch_ahead(const Step& step, std::int64_t column) {
  if (column * sizeof(float) % cache_line != 0) return;
  const Step& later = (&step)[word2vec::lookahead];
#pragma GCC unroll 16
  for (int t = Pass; t < step_targets; t += Passes) word2vec::prefetch_line(later.targets[t] + column);
  if (Pass == Passes - 1) word2vec::prefetch_line(step.upcoming + column);
}

template <int Targets>
class Rows {
 public:
  HWY_INLINE explicit Rows(const Step& step) {
#pragma GCC unroll 16
    for (int t = 0; t < Targets; ++t) targets_[t] = step.targets[t];
  }

  template <class Some>
  HWY_INLINE void load(const Some& some, std::int64_t column, V* to) const {
#pragma GCC unroll 16
    for (int t = 0; t < Targets; ++t) to[t] = some.load(targets_[t] + column);
  }

  /// Loads each afresh, since a row may be there twice.
  template <class Some>
  HWY_INLINE void add(const Some& some, std::int64_t column, const V* changes) const {
#pragma GCC unroll 16
    for (int t = 0; t < Targets; ++t)
      some.store(hn::Add(some.load(targets_[t] + column), changes[t]), targets_[t] + column);
  }

  /// The same, where the changes are multiples of one input.
  template <class Some>
  HWY_INLINE void add(const Some& some, std::int64_t column, const float* pushes, V input) const {
#pragma GCC unroll 16
    for (int t = 0; t < Targets; ++t)
      some.store(hn::MulAdd(hn::Set(D(), pushes[t]), input, some.load(targets_[t] + column)), targets_[t] + column);
  }

 private:
  float* targets_[Targets];
};

template <int Targets>
HWY_INLINE V weighted_sum(const float* pushes, const V* targets, V sum) {
#pragma GCC unroll 16
  for (int t = 0; t < Targets; ++t) sum = hn::MulAdd(hn::Set(D(), pushes[t]), targets[t], sum);
  return sum;
}

template <int Targets>
HWY_NOINLINE void step_each_input(const Step& step, std::int64_t width) {
  const Rows<Targets> rows(step);
  float* const* inputs = step.inputs;
  const int count = step.input_count;
  HWY_ALIGN float pushes[step_inputs * step_targets];

  for (int first = 0; first < count; first += inputs_per_vector) {
    const float* some_inputs[inputs_per_vector];
#pragma GCC unroll 16
    for (int i = 0; i < inputs_per_vector; ++i) some_inputs[i] = inputs[std::min(first + i, count - 1)];
    V partial[places];
#pragma GCC unroll 16
    for (V& sum : partial) sum = hn::Zero(D());
    across(width, [&](const auto& some, std::int64_t column) HWY_ATTR {
      V targets[Targets];
      rows.load(some, column, targets);
#pragma GCC unroll 16
      for (int i = 0; i < inputs_per_vector; ++i) {
        const V input = some.load(some_inputs[i] + column);
        V* sums = partial + i * step_targets;
#pragma GCC unroll 16
        for (int t = 0; t < Targets; ++t) sums[t] = hn::MulAdd(input, targets[t], sums[t]);
      }
    });
    store_pushes<Targets>(partial, step, pushes + first * step_targets);
  }

  across(width, [&](const auto& some, std::int64_t column) HWY_ATTR {
    prefetch_ahead<0, 1>(step, column);
    V changes[Targets];
#pragma GCC unroll 16
    for (V& change : changes) change = hn::Zero(D());
    for (int i = 0; i < count; ++i) {
      const V input = some.load(inputs[i] + column);
#pragma GCC unroll 16
      for (int t = 0; t < Targets; ++t)
        changes[t] = hn::MulAdd(hn::Set(D(), pushes[i * step_targets + t]), input, changes[t]);
    }
    V targets[Targets];
    rows.load(some, column, targets);
    rows.add(some, column, changes);
    for (int i = 0; i < count; ++i) {
      float* input = inputs[i] + column;
      some.store(weighted_sum<Targets>(pushes + i * step_targets, targets, some.load(input)), input);
    }
  });
}

/// Trains one row against the targets. The row becomes its change plus `own_share` of itself.
template <int Targets>
HWY_NOINLINE void step_one_input(const Step& step, std::int64_t width, float* row, float own_share) {
  const Rows<Targets> rows(step);
  V partial[places];
#pragma GCC unroll 16
  for (V& sum : partial) sum = hn::Zero(D());
  across(width, [&](const auto& some, std::int64_t column) HWY_ATTR {
    prefetch_ahead<0, 2>(step, column);
    const V input = some.load(row + column);
    V targets[Targets];
    rows.load(some, column, targets);
#pragma GCC unroll 16
    for (int t = 0; t < Targets; ++t) partial[t] = hn::MulAdd(input, targets[t], partial[t]);
  });
  HWY_ALIGN float pushes[places];
  store_pushes<Targets>(partial, step, pushes);

  across(width, [&](const auto& some, std::int64_t column) HWY_ATTR {
    prefetch_ahead<1, 2>(step, column);
    const V input = some.load(row + column);
    V targets[Targets];
    rows.load(some, column, targets);
    some.store(weighted_sum<Targets>(pushes, targets, hn::Mul(input, hn::Set(D(), own_share))), row + column);
    rows.add(some, column, pushes, input);
  });
}

HWY_INLINE void find_mean(const Step& step, std::int64_t width, float* mean) {
  const std::span inputs(step.inputs, step.input_count);
  const V scale = hn::Set(D(), 1 / static_cast<float>(step.input_count));
  across_in_runs(width, [&](auto vectors, const auto& some, std::int64_t column) HWY_ATTR {
    V sums[vectors];
    for (V& sum : sums) sum = hn::Zero(D());
    for (const float* input : inputs) {
      for (std::int64_t v = 0; v < vectors; ++v) sums[v] = hn::Add(sums[v], some.load(input + column + v * lane_count));
    }
    for (std::int64_t v = 0; v < vectors; ++v) some.store(hn::Mul(sums[v], scale), mean + column + v * lane_count);
  });
}

HWY_INLINE void add_to_inputs(const Step& step, std::int64_t width, const float* change) {
  const std::span inputs(step.inputs, step.input_count);
  across_in_runs(width, [&](auto vectors, const auto& some, std::int64_t column) HWY_ATTR {
    V changes[vectors];
    for (std::int64_t v = 0; v < vectors; ++v) changes[v] = some.load(change + column + v * lane_count);
    for (float* input : inputs) {
      for (std::int64_t v = 0; v < vectors; ++v) {
        float* place = input + column + v * lane_count;
        some.store(hn::Add(some.load(place), changes[v]), place);
      }
    }
  });
}

/// The steps for each number of targets, from 1.
template <class Fewer = std::make_integer_sequence<int, step_targets>>
struct ByTargetCount;

template <int... Fewer>
struct ByTargetCount<std::integer_sequence<int, Fewer...>> {
  static constexpr std::array each_input{step_each_input<Fewer + 1>...};
  static constexpr std::array one_input{step_one_input<Fewer + 1>...};
};

inline void take_each_input(std::span<const Step> steps, std::int64_t width, float* /*spare_row*/) {
  for (const Step& step : steps) ByTargetCount<>::each_input[step.target_count - 1](step, width);
}

inline void take_mean_of_inputs(std::span<const Step> steps, std::int64_t width, float* spare_row) {
  for (const Step& step : steps) {
    const auto train = ByTargetCount<>::one_input[step.target_count - 1];
    if (step.input_count == 1) {
      train(step, width, step.inputs[0], 1);
    } else {
      find_mean(step, width, spare_row);
      train(step, width, spare_row, 0);
      add_to_inputs(step, width, spare_row);
    }
  }
}

inline void merge(float* row, std::span<const float* const> copies, std::int64_t width) {
  if (copies.size() == 1) {
    return across(width, [&](const auto& some, std::int64_t column)
                             HWY_ATTR { some.store(some.load(copies[0] + column), row + column); });
  }
  V sum_of_squares = hn::Zero(D());
  V square_of_sum = hn::Zero(D());
  const auto sum_of_changes = [&](const auto& some, std::int64_t column) HWY_ATTR {
    const V old = some.load(row + column);
    V sum = hn::Zero(D());
    for (const float* copy : copies) {
      const V change = hn::Sub(some.load(copy + column), old);
      sum = hn::Add(sum, change);
      sum_of_squares = hn::MulAdd(change, change, sum_of_squares);
    }
    return sum;
  };
  across(width, [&](const auto& some, std::int64_t column) HWY_ATTR {
    const V sum = sum_of_changes(some, column);
    square_of_sum = hn::MulAdd(sum, sum, square_of_sum);
  });
  const V share = hn::Set(D(), word2vec::merged_share(hn::GetLane(hn::SumOfLanes(D(), sum_of_squares)),
                                                      hn::GetLane(hn::SumOfLanes(D(), square_of_sum))));
  across(width, [&](const auto& some, std::int64_t column) HWY_ATTR {
    some.store(hn::MulAdd(share, sum_of_changes(some, column), some.load(row + column)), row + column);
  });
}

inline constexpr word2vec::Kernels kernels{take_each_input, take_mean_of_inputs, merge};

}  // namespace sheaf::cpu::HWY_NAMESPACE::steps
HWY_AFTER_NAMESPACE();

#endif
