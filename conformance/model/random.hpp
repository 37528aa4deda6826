// Seeded draws of numbers and layouts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

#include "program.hpp"

namespace sheaf::check {

enum class Values : std::uint8_t {
  integers,  ///< Small enough that results are exact, and so equal on every backend.
  reals,     ///< With every bit in use, so that another order of summation shows.
};

/// A number that shaped an item. The nearer it is to `low`, the smaller or plainer the item.
struct Choice {
  std::int64_t value = 0;
  std::int64_t low = 0;
};

/// All but `any`, `value` and `bytes` make choices. To shrink a failing item, it is drawn again with some of those
/// overruled.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Makes the choices of `script` first, as far as they are in range, and keeps a record.
  Random(std::uint64_t seed, std::vector<Choice> script)
      : engine_(seed), script_(std::move(script)), record_limit_(longest_record) {}

  [[nodiscard]] const std::vector<Choice>& record() const { return record_; }

  /// Both ends are included.
  std::int64_t any(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution<std::int64_t>(low, high)(engine_);
  }

  std::int64_t between(std::int64_t low, std::int64_t high) { return choose(any(low, high), low, high); }

  bool one_in(std::int64_t count) { return choose(any(1, count) == 1 ? 1 : 0, 0, 1) != 0; }

  /// `number`, or less while an item shrinks.
  std::int64_t at_most(std::int64_t number, std::int64_t low = 0) {
    return choose(number, std::min(low, number), number);
  }

  /// `form`, or a plainer one while an item shrinks.
  Form at_most(const Form& form) {
    const auto flag = [&](bool is_set) { return at_most(is_set ? 1 : 0) != 0; };
    return {flag(form.column_major), at_most(form.step, 1), at_most(form.padding), flag(form.flip_rows),
            flag(form.flip_cols)};
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// An integer from -3 to 3, or a real from -1 to 1.
  double value(Values values) {
    if (values == Values::integers) return static_cast<double>(any(-3, 3));
    return std::uniform_real_distribution<double>(-1, 1)(engine_);
  }

  /// With an imaginary part if the type has one.
  Number value(Values values, DataType type) { return {value(values), is_complex(type) ? value(values) : 0}; }

  std::vector<std::byte> bytes(std::size_t count) {
    std::vector<std::byte> drawn(count);
    for (std::byte& byte : drawn) byte = static_cast<std::byte>(engine_());
    return drawn;
  }

  /// Any form that an output may have.
  Form form() {
    return {.column_major = one_in(2),
            .step = one_of({1, 1, 1, 2, 3}),
            .padding = one_of({0, 0, 1, 5}),
            .flip_rows = one_in(5),
            .flip_cols = one_in(5)};
  }

 private:
  static constexpr std::size_t longest_record = 80;

  std::int64_t choose(std::int64_t value, std::int64_t low, std::int64_t high) {
    if (record_.size() == record_limit_) return value;
    if (record_.size() < script_.size()) value = std::clamp(script_[record_.size()].value, low, high);
    record_.push_back({value, low});
    return value;
  }

  std::mt19937_64 engine_;
  std::vector<Choice> script_;
  std::vector<Choice> record_;
  std::size_t record_limit_ = 0;
};

}  // namespace sheaf::check
