// What every backend must do alike for skip_gram and cbow: read the item, find its faults, and make its draws.
// docs/reference/word2vec-ops.md defines the ops, and reference.hpp spells them out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/random.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::word2vec {

/// A step trains at most this many targets, and in skip-gram at most this many inputs. More make several steps.
inline constexpr int step_targets = 8;
inline constexpr int step_inputs = 16;

using schema::max_streams;
using schema::max_window;
inline constexpr int max_negatives = 1000;
inline constexpr int max_depth = 1000;

/// The tokens that each stream takes between two merges.
inline constexpr int round_tokens = 256;

/// Ends a sentence or a path, or stands for a target that is left out.
inline constexpr std::int32_t none = -1;

template <class T>
struct Strided {
  const T* data;
  std::int64_t stride;

  static Strided of(const sheaf_operand& vector) { return {host_pointer<const T>(vector.address), vector.row_stride}; }

  SHEAF_HOST_DEVICE const T& operator[](std::int64_t i) const { return data[i * stride]; }
};

struct Table {
  float* data;
  std::int64_t stride;
  std::int32_t rows;

  [[nodiscard]] SHEAF_HOST_DEVICE float* row(std::int32_t i) const { return data + i * stride; }
  [[nodiscard]] SHEAF_HOST_DEVICE bool has(std::int32_t i) const {
    return static_cast<std::uint32_t>(i) < static_cast<std::uint32_t>(rows);
  }
};

/// A row of `output`, whose product with the input should be high if `positive`, and otherwise low.
struct Target {
  std::int32_t row;
  bool positive;
};

/// What is wrong with a token. An item fails with the index of its first bad token as the detail.
enum class Fault : std::uint8_t { no_fault, no_such_word, no_such_node };

SHEAF_HOST_DEVICE inline Failure failure_of(Fault fault, std::int64_t index) {
  return {fault == Fault::no_such_word ? ErrorCode::out_of_range : ErrorCode::invalid_argument, index};
}

/// The random numbers of one token.
class TokenDraws {
 public:
  TokenDraws() = default;
  SHEAF_HOST_DEVICE explicit TokenDraws(std::uint64_t bits) : bits_(bits) {}

  [[nodiscard]] SHEAF_HOST_DEVICE bool kept(float chance) const { return unit_float(high_half(bits_)) < chance; }
  [[nodiscard]] SHEAF_HOST_DEVICE int reach(int window) const {
    return 1 + static_cast<int>(scaled_below(low_half(bits_), window));
  }
  [[nodiscard]] SHEAF_HOST_DEVICE std::uint64_t for_negative(int number) const { return RandomSequence(bits_)[number]; }

 private:
  std::uint64_t bits_;
};

enum class Method : std::uint8_t { by_window, by_pair, mean_of_window };

/// An item, with addresses as pointers into the backend's memory. Those of absent operands are null.
struct Job {
  Strided<std::int32_t> tokens;
  std::int64_t token_count;
  Table input;
  Table output;
  std::int64_t width;
  Strided<std::uint64_t> noise;
  Strided<std::int32_t> paths;  ///< The first entry of each.
  std::int64_t path_stride;
  Strided<float> keep;
  const std::int64_t* position;
  sheaf_real rate;
  sheaf_real final_rate;
  RandomSequence random;
  std::int32_t window;
  std::int32_t slots;  ///< The most targets of a word: itself and its negatives, or the depth of the paths.
  std::int32_t streams;
  Method method;

  static Job of(const Item& item) {
    if (item.op() == SHEAF_OP_CBOW) return of(arguments<schema::Cbow>(item), Method::mean_of_window);
    const auto op = arguments<schema::SkipGram>(item);
    return of(op, op.per_pair ? Method::by_pair : Method::by_window);
  }

  template <class Op>
  static Job of(const Op& op, Method method) {
    const auto table = [](const sheaf_operand& from) {
      return Table{host_pointer<float>(from.address), from.row_stride, static_cast<std::int32_t>(from.rows)};
    };
    return {.tokens = Strided<std::int32_t>::of(op.tokens),
            .token_count = op.tokens.rows,
            .input = table(op.input),
            .output = table(op.output),
            .width = op.input.cols,
            .noise = Strided<std::uint64_t>::of(op.noise),
            .paths = Strided<std::int32_t>::of(op.paths),
            .path_stride = op.paths.col_stride,
            .keep = Strided<float>::of(op.keep),
            .position = host_pointer<const std::int64_t>(op.position.address),
            .rate = op.rate,
            .final_rate = op.final_rate,
            .random = RandomSequence::of_seed(op.seed),
            .window = op.window,
            .slots = op.noise.address != 0 ? op.negatives + 1 : static_cast<std::int32_t>(op.paths.cols),
            .streams = op.streams,
            .method = method};
  }

  [[nodiscard]] SHEAF_HOST_DEVICE bool hierarchical() const { return noise.data == nullptr; }

  [[nodiscard]] SHEAF_HOST_DEVICE std::int32_t path_entry(std::int32_t word, int slot) const {
    return (&paths[word])[slot * path_stride];
  }

  [[nodiscard]] SHEAF_HOST_DEVICE Fault fault_at(std::int64_t i) const {
    const std::int32_t token = tokens[i];
    if (token == none) return Fault::no_fault;
    if (!input.has(token)) return Fault::no_such_word;
    for (int slot = 0; hierarchical() && slot < slots; ++slot) {
      const std::int32_t entry = path_entry(token, slot);
      if (entry == none) break;
      if (!output.has(entry >> 1)) return Fault::no_such_node;
    }
    return Fault::no_fault;
  }

  [[nodiscard]] std::optional<Failure> first_failure() const {
    for (std::int64_t i = 0; i < token_count; ++i) {
      if (const Fault fault = fault_at(i); fault != Fault::no_fault) return failure_of(fault, i);
    }
    return std::nullopt;
  }

  // An unordered batch may overwrite tokens and paths after their check, so these two still give no row out of range.

  /// `none` at the end of a sentence.
  [[nodiscard]] SHEAF_HOST_DEVICE std::int32_t word_at(std::int64_t i) const {
    const std::int32_t token = tokens[i];
    return input.has(token) ? token : none;
  }

  /// The row is `none` where the path ends. Later slots then mean nothing.
  [[nodiscard]] SHEAF_HOST_DEVICE Target node_target(std::int32_t word, int slot) const {
    const std::int32_t entry = path_entry(word, slot);
    return {output.has(entry >> 1) ? entry >> 1 : none, (entry & 1) == 0};
  }

  [[nodiscard]] SHEAF_HOST_DEVICE std::uint64_t negative_bits(TokenDraws draws, int pair, int slot) const {
    return draws.for_negative(pair * slots + slot);
  }

  /// The word itself in slot 0, and then its negatives. The row is `none` if the word itself is drawn. `pair` is the
  /// number of the input within its window under Method::by_pair, and otherwise 0.
  [[nodiscard]] SHEAF_HOST_DEVICE Target sampled_target(std::int32_t word, TokenDraws draws, int pair, int slot) const {
    if (slot == 0) return {word, true};
    const std::uint64_t bits = negative_bits(draws, pair, slot);
    const auto drawn = static_cast<std::int32_t>(draw_from_alias_table(bits, noise.data, noise.stride, input.rows));
    return {drawn == word ? none : drawn, false};
  }

  /// False if subsampling drops the token. The end of a sentence is always kept.
  [[nodiscard]] SHEAF_HOST_DEVICE bool keeps(std::int32_t word, TokenDraws draws) const {
    return keep.data == nullptr || word == none || draws.kept(keep[word]);
  }

  /// The streams that get any tokens.
  [[nodiscard]] SHEAF_HOST_DEVICE int busy_streams() const {
    const std::int64_t shares = (token_count + round_tokens - 1) / round_tokens;
    return shares < streams ? static_cast<int>(shares) : streams;
  }

  /// The most rows, of both tables, that one stream touches in a round.
  [[nodiscard]] std::int64_t rows_per_round() const {
    const std::int64_t centres = std::min<std::int64_t>(token_count, round_tokens);
    const std::int64_t targets = centres * slots * (method == Method::by_pair && !hierarchical() ? 2 * window : 1);
    return std::min<std::int64_t>(input.rows, centres + 2 * window) + std::min<std::int64_t>(output.rows, targets);
  }

  /// Numbers the rows of both tables together. No row has the key `no_key`.
  SHEAF_HOST_DEVICE static std::uint32_t input_key(std::int32_t row) { return 2U * row; }
  SHEAF_HOST_DEVICE static std::uint32_t output_key(std::int32_t row) { return 2U * row + 1; }
  static constexpr std::uint32_t no_key = ~0U;
  SHEAF_HOST_DEVICE static std::uint32_t hash_of(std::uint32_t key) { return high_half(key * 0x9E3779B97F4A7C15U); }

  [[nodiscard]] SHEAF_HOST_DEVICE float* row_of(std::uint32_t key) const {
    return (key % 2 == 0 ? input : output).row(static_cast<std::int32_t>(key / 2));
  }
};

/// What a run reads once, as it starts: the position and the rates.
class Course {
 public:
  SHEAF_HOST_DEVICE explicit Course(const Job& job)
      : random_(job.random),
        position_(job.position != nullptr ? *job.position : 0),
        rate_(value_of(job.rate)),
        slope_(job.token_count > 0 ? (value_of(job.final_rate) - rate_) / static_cast<float>(job.token_count) : 0) {}

  [[nodiscard]] SHEAF_HOST_DEVICE TokenDraws draws_at(std::int64_t i) const {
    return TokenDraws(random_[position_ + i]);
  }
  [[nodiscard]] SHEAF_HOST_DEVICE float rate_at(std::int64_t i) const { return rate_ + slope_ * static_cast<float>(i); }

 private:
  SHEAF_HOST_DEVICE static float value_of(const sheaf_real& real) {
    if (real.address == 0) return static_cast<float>(real.value);
    if (real.type == SHEAF_F32) return *reinterpret_cast<const float*>(real.address);
    return static_cast<float>(*reinterpret_cast<const double*>(real.address));
  }

  RandomSequence random_;
  std::uint64_t position_;
  float rate_;
  float slope_;
};

/// The share of the sum of several streams' changes that a row takes, from the sum of their squared lengths and the
/// squared length of their sum. Changes at right angles add up, and so do any two. Many equal ones count twice, which
/// is the most that stays stable if each stream has already gone the whole way. Counting them once costs accuracy.
template <class T>
SHEAF_HOST_DEVICE T merged_share(T sum_of_squares, T square_of_sum) {
  return square_of_sum > 2 * sum_of_squares ? 2 * sum_of_squares / square_of_sum : 1;
}

}  // namespace sheaf::plugin::word2vec
