// Sets of some hundred members, which a backend may read in another way than small ones: the CUDA plugin does so on the
// card. Each must give the bits and the failures of the same ops on a few members at a time.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "model/random.hpp"
#include "set_tools.hpp"

namespace sheaf::test {
namespace {

constexpr std::int64_t set_size = 270;

enum class Arrangement : std::uint8_t { by_rows, by_columns, strided };

/// Draws the same sets each time, and adds ops on them either whole or in slices.
class DrawnSets {
 public:
  DrawnSets(DataType type, bool is_sliced) : type_(type), is_sliced_(is_sliced) {}

  /// Mostly up to `most`, but a few are 0, and one is `largest`.
  Ints sizes(std::int64_t most, std::int64_t largest, std::int64_t count = set_size) {
    Ints drawn(count);
    for (std::int64_t& size : drawn) size = random_.between(0, most);
    drawn[random_.between(0, count - 1)] = largest;
    return drawn;
  }

  Ints numbers_below(std::int64_t limit) { return sizes(limit - 1, limit - 1); }

  Matrices set(const Ints& rows, const Ints& cols, Arrangement form = Arrangement::by_rows) {
    const std::int64_t elements = std::inner_product(rows.begin(), rows.end(), cols.begin(), std::int64_t{0});
    Doubles values(2 * elements + 1);
    for (double& value : values) value = random_.value(Values::reals);
    const DataBuffer& buffer = buffers_.emplace_back(backend().allocate(type_, std::ssize(values)));
    buffer.write(values);
    if (form == Arrangement::strided)
      return buffer.matrices({.rows = rows, .cols = cols, .row_strides = scaled(cols, -2), .col_strides = 2});
    return buffer.matrices({.rows = rows,
                            .cols = cols,
                            .layout = form == Arrangement::by_rows ? Layout::row_major : Layout::column_major});
  }

  Matrices elements() { return set(Ints(set_size, 1), Ints(set_size, 1)); }

  Matrices integers(const Ints& lengths) {
    const std::int64_t total = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    return buffers_.emplace_back(backend().zeros(i32, total)).matrices({.rows = lengths});
  }

  template <class Op>
  void add(const Op& op) {
    if (!is_sliced_) return batch_.add(op);
    constexpr std::int64_t slice = 10;
    for (std::int64_t first = 0; first < set_size; first += slice) {
      Ints numbers(slice);
      std::iota(numbers.begin(), numbers.end(), first);
      const auto narrow = [&](auto& field) {
        if constexpr (requires { field.set(); }) {
          if (field.set()) field = field.set().select(numbers);
        }
      };
      Op part = op;
      part.with_fields([&](auto&... fields) { (narrow(fields), ...); });
      batch_.add(part);
    }
  }

  struct Outcome {
    Doubles values;
    Ints failures;  ///< Each as its item and its detail.
  };

  [[nodiscard]] Outcome run() const {
    Outcome outcome;
    const FailureArrays failures = backend().executor().prepare(batch_).submit().report_arrays();
    for (std::size_t i = 0; i < failures.size(); ++i) {
      outcome.failures.insert(outcome.failures.end(),
                              {static_cast<std::int64_t>(failures.items[i]), failures.details[i]});
    }
    for (const DataBuffer& buffer : buffers_) {
      for (const double value : values_of(buffer)) outcome.values.push_back(std::isnan(value) ? 1e300 : value);
    }
    return outcome;
  }

 private:
  static Ints scaled(Ints values, std::int64_t factor) {
    for (std::int64_t& value : values) value *= factor;
    return values;
  }

  DataType type_;
  bool is_sliced_;
  Random random_{14};
  std::vector<DataBuffer> buffers_;
  Batch batch_;
};

/// Returns how many items failed in the last form.
std::size_t check_like_slices(const std::function<void(DrawnSets&, Arrangement)>& add_ops) {
  std::size_t failures = 0;
  for (const auto& [type, form] : {std::pair{f32, Arrangement::by_rows},
                                   {f64, Arrangement::by_rows},
                                   {f32, Arrangement::by_columns},
                                   {f64, Arrangement::strided}}) {
    CAPTURE(type);
    CAPTURE(form);
    DrawnSets whole(type, false);
    DrawnSets sliced(type, true);
    add_ops(whole, form);
    add_ops(sliced, form);
    const DrawnSets::Outcome got = whole.run();
    const DrawnSets::Outcome expected = sliced.run();
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    const auto equal = std::ranges::mismatch(got.values, expected.values, {}, bits, bits).in1 - got.values.begin();
    CHECK(equal == std::ssize(got.values));
    CHECK(got.failures == expected.failures);
    failures = got.failures.size() / 2;
  }
  return failures;
}

Ints picked(const Ints& values, const Ints& numbers) {
  Ints result;
  for (const std::int64_t number : numbers) result.push_back(values[number]);
  return result;
}

TEST_CASE("large sets: independent gemms") {
  check_like_slices([](DrawnSets& sets, Arrangement form) {
    const Ints m = sets.sizes(36, 140);
    const Ints n = sets.sizes(20, 70);
    const Ints k = sets.sizes(12, 1100);
    sets.add(each::Gemm{sets.set(m, k), sets.set(k, n, form), sets.set(m, n, form), sets.elements(), -0.5});
  });
}

TEST_CASE("large sets: sums into cleared blocks, and their norms") {
  check_like_slices([](DrawnSets& sets, Arrangement form) {
    const Ints rows = sets.sizes(24, 50);
    const Ints cols = sets.sizes(24, 130);
    const Matrices c = sets.set(rows, cols, form);
    Ints keys = sets.numbers_below(40);
    std::fill_n(keys.begin() + 100, 40, 7);  // more than the largest team has slots for
    const Ints k = sets.sizes(9, 150);
    sets.add(each::Fill{c, 0});
    sets.add(each::Gemm{sets.set(picked(rows, keys), k, form), sets.set(k, picked(cols, keys)), c.select(keys), 1, 1});
    sets.add(each::Norm2{c, sets.elements()});
  });
}

TEST_CASE("large sets: vector ops, one after another on each member") {
  check_like_slices([](DrawnSets& sets, Arrangement form) {
    const Ints rows = sets.sizes(30, 9000);
    const Ints cols = sets.sizes(4, 300);
    const Matrices x = sets.set(rows, cols, form);
    const Matrices y = sets.set(rows, cols);
    const Matrices z = sets.set(rows, cols, form);
    const Matrices sums = sets.elements();
    sets.add(each::Dot{x, y, sums});
    sets.add(each::Axpy{x, y, sums});
    sets.add(each::Copy{y, z});
    sets.add(each::Scale{z, backend().constants().get({0.25}, f32).element(0)});
    sets.add(each::Hadamard{x, z, y});
  });
}

TEST_CASE("large sets: factorisations and solves, of which some fail") {
  const std::size_t failures = check_like_slices([](DrawnSets& sets, Arrangement form) {
    const Ints n = sets.sizes(10, 110);
    const Ints sides = sets.sizes(2, 40);
    const Matrices x = sets.set(n, sets.sizes(25, 30));  // too narrow for some to give a definite matrix
    const Matrices gram = sets.set(n, n, form);
    const Matrices b = sets.set(n, sides, form);
    sets.add(each::Gemm{x, x.transposed(), gram});
    sets.add(each::Cholesky{gram, Triangle::upper});
    sets.add(each::CholeskySolve{gram, b, Triangle::upper});

    const Matrices a = sets.set(n, n, form);
    const Matrices pivots = sets.integers(n);
    const Matrices other = sets.set(n, sides);
    sets.add(each::Lu{a, pivots});
    sets.add(each::LuSolve{a, pivots, other, true});
    sets.add(each::TriangularSolve{.a = a, .b = other.transposed(), .side = Side::right, .unit_diagonal = true});
  });
  CHECK(failures > 10);
  CHECK(failures < set_size);
}

}  // namespace
}  // namespace sheaf::test
