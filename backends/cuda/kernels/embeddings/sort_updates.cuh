// A stable sort of ScatterAdd's updates by their rows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/embeddings/bags.cuh"

namespace sheaf::cuda::bags {

/// The bits of a float or a double, so that one sort serves both, and a float needs no arithmetic in f64.
struct Factor {
  std::uint64_t bits;

  template <class Float>
  __device__ static Factor of(Float value) {
    return {__builtin_bit_cast(typename PackBits<Float>::Word, value)};
  }
  template <class Float>
  [[nodiscard]] __device__ Float as() const {
    return __builtin_bit_cast(Float, static_cast<typename PackBits<Float>::Word>(bits));
  }
};

/// `table[row] += factor * values[bag]`
struct Update {
  std::int64_t row;
  std::int64_t bag;
  Factor factor;
};

/// For a short list: each update counts those that go before it.
struct RankUpdates {
  static constexpr Family family = Family::embeddings;
  static constexpr std::int64_t max_count = 1024;

  Scratch<Update> from;
  Scratch<Update> to;
  std::int64_t count;

  __device__ void run(const Step& step) const {
    const Update* updates = step.data(from);
    for_each_job(step, {0, count}, [&](std::int64_t own) {
      const Update update = updates[own];
      int rank = 0;
      for (int other = 0; other < count; ++other) {
        rank += static_cast<int>(other < own ? updates[other].row <= update.row : updates[other].row < update.row);
      }
      step.data(to)[rank] = update;
    });
  }
};

/// The sum of the values of the warp's lanes up to and including this one.
__device__ inline std::uint64_t running_total(std::uint64_t value) {
#pragma unroll
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const std::uint64_t before = __shfl_up_sync(~0U, value, distance);
    if (Team(warp_threads).rank() >= distance) value += before;
  }
  return value;
}

/// One of the three steps that sort a long list by one digit of the rows. Each part is a warp.
struct SortByDigit {
  static constexpr Family family = Family::embeddings;
  static constexpr int digit_bits = 8;
  static constexpr int digits = 1 << digit_bits;

  enum class Phase : std::uint8_t {
    count,  ///< A part counts the digits in its stretch of the list.
    total,  ///< A part turns the counts of its digits into the sums of the stretches before.
    place,  ///< A part moves its stretch.
  };

  Scratch<Update> from;
  Scratch<Update> to;
  Scratch<std::uint64_t> counts;  ///< For each digit: one for each stretch, and then their total.
  std::int64_t count;
  std::int64_t stretch_size;
  int stretches;
  int shift;
  Phase phase;

  __device__ void run(const Step& step) const {
    if (phase == Phase::count) return count_digits(step);
    if (phase == Phase::place) return place(step);
    for (int digit = step.part(); digit < digits; digit += step.parts()) total(counts_of(step, digit));
  }

  [[nodiscard]] __device__ static int lane() { return Team(warp_threads).rank(); }
  [[nodiscard]] __device__ int digit_of(const Update& update) const { return (update.row >> shift) & (digits - 1); }
  [[nodiscard]] __device__ std::uint64_t* counts_of(const Step& step, int digit) const {
    return step.data(counts) + digit * (stretches + 1);
  }
  [[nodiscard]] __device__ Positions stretch(const Step& step) const {
    return {step.part() * stretch_size, min((step.part() + 1) * stretch_size, count)};
  }

  __device__ void count_digits(const Step& step) const {
    auto* seen = step.shared<unsigned>();
    for (int digit = lane(); digit < digits; digit += warp_threads) seen[digit] = 0;
    __syncwarp();
    const Positions own = stretch(step);
    for (std::int64_t at = own.begin + lane(); at < own.end; at += warp_threads) {
      atomicAdd(seen + digit_of(step.data(from)[at]), 1U);
    }
    __syncwarp();
    for (int digit = lane(); digit < digits; digit += warp_threads) counts_of(step, digit)[step.part()] = seen[digit];
  }

  __device__ void total(std::uint64_t* of_digit) const {
    std::uint64_t before = 0;
    for (int first = 0; first <= stretches; first += warp_threads) {
      const int at = first + lane();
      const std::uint64_t own = at < stretches ? of_digit[at] : 0;
      const std::uint64_t through = before + running_total(own);
      if (at <= stretches) of_digit[at] = through - own;
      before = __shfl_sync(~0U, through, warp_threads - 1);
    }
  }

  /// Where the part's first update with each digit goes.
  __device__ void find_places(const Step& step, std::uint64_t* places) const {
    std::uint64_t before = 0;
#pragma unroll 1
    for (int digit = lane(); digit < digits; digit += warp_threads) {
      const std::uint64_t* of_digit = counts_of(step, digit);
      const std::uint64_t through = before + running_total(of_digit[stretches]);
      places[digit] = through - of_digit[stretches] + of_digit[step.part()];
      before = __shfl_sync(~0U, through, warp_threads - 1);
    }
  }

  __device__ void place(const Step& step) const {
    auto* places = step.shared<std::uint64_t>();
    find_places(step, places);
    const Positions own = stretch(step);
    for (std::int64_t first = own.begin; first < own.end; first += warp_threads) {
      const bool present = first + lane() < own.end;
      const Update update = present ? step.data(from)[first + lane()] : Update{};
      const int digit = present ? digit_of(update) : digits;
      const unsigned alike = __match_any_sync(~0U, digit);
      const int earlier = __popc(alike & ((1U << lane()) - 1));
      __syncwarp();
      if (present) step.data(to)[places[digit] + earlier] = update;
      __syncwarp();
      if (present && earlier == 0) places[digit] += __popc(alike);
    }
  }
};

/// Records the steps that sort a list, whose rows are at most `highest_row`. Returns where it then is.
inline Scratch<Update> record_sort(Scratch<Update> list, std::int64_t count, std::int64_t highest_row,
                                   Recorder& recorder) {
  const Scratch<Update> spare = recorder.scratch<Update>(count);
  if (count <= RankUpdates::max_count) {
    recorder.add(RankUpdates{list, spare, count}, work_for_jobs(count, 1 + static_cast<double>(count) / 32));
    return spare;
  }

  constexpr std::int64_t most_stretches = 4096;
  constexpr int digits = SortByDigit::digits;
  const std::int64_t stretch_size = std::max<std::int64_t>(512, divide_up(count, most_stretches));
  const auto stretches = static_cast<int>(divide_up(count, stretch_size));
  SortByDigit sort{
      list, spare, recorder.scratch<std::uint64_t>(digits * (stretches + 1)), count, stretch_size, stretches, 0, {}};
  const Work by_stretch{.parts = stretches,
                        .shared_bytes = digits * sizeof(std::uint64_t),
                        .time = cost::of_trip * static_cast<double>(stretch_size) / warp_threads};
  const Work by_digit{.parts = std::min(digits, 8 * stretches),
                      .time = cost::of_trip * (2 + static_cast<double>(stretches) / warp_threads)};
  for (; sort.shift < 64 && highest_row >> sort.shift != 0; sort.shift += SortByDigit::digit_bits) {
    for (const auto phase : {SortByDigit::Phase::count, SortByDigit::Phase::total, SortByDigit::Phase::place}) {
      sort.phase = phase;
      recorder.add(sort, phase == SortByDigit::Phase::total ? by_digit : by_stretch);
    }
    std::swap(sort.from, sort.to);
  }
  return sort.from;
}

}  // namespace sheaf::cuda::bags
