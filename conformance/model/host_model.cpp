#include "host_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <span>

namespace sheaf::check {
namespace {

Number value_of(const Item& item, std::size_t real, const Arrays& arrays) {
  const Coefficient& coefficient = item.reals[real];
  const Number value = coefficient.element ? elements_in(*coefficient.element, arrays).front() : coefficient.value;
  return round_to(arithmetic_type(arrays[item.output().array].type), value);
}

/// Adds `factor * terms[i]` to `sums[i]`.
void add_terms(Outcome factor, std::span<const Number> terms, Outcome* sums) {
  for (const Number& term : terms) {
    sums->value += factor.value * term;
    sums->magnitude += factor.magnitude * term.taxicab();
    ++sums;
  }
}

void add_terms(Number factor, std::span<const Number> terms, Outcome* sums) {
  add_terms(Outcome{factor, factor.taxicab()}, terms, sums);
}

/// Adds `alpha * a * b`, for packed matrices of which b has `n` columns.
void add_product(Number alpha, std::span<const Number> a, std::span<const Number> b, std::size_t n,
                 std::span<Outcome> sums) {
  if (alpha == 0 || a.empty() || b.empty()) return;
  const std::size_t k = b.size() / n;
  for (std::size_t i = 0; i < a.size() / k; ++i) {
    for (std::size_t p = 0; p < k; ++p) {
      const Number& element = a[i * k + p];
      add_terms(Outcome{alpha * element, alpha.taxicab() * element.taxicab()}, b.subspan(p * n, n), &sums[i * n]);
    }
  }
}

bool holds(const View& view, std::size_t array, std::int64_t index) {
  return view.array == array && std::ranges::count(view.indices(), index) != 0;
}

template <class Same>
std::string compare(const std::vector<Item>& items, const Arrays& got, const Arrays& expected, Same same) {
  for (std::size_t array = 0; array < expected.size(); ++array) {
    const std::vector<double>& values = got.at(array).values;
    const std::vector<double>& wanted = expected[array].values;
    if (values.size() != wanted.size()) return fmt::format("array {} has the wrong length", array);
    const std::int64_t at = std::ranges::mismatch(values, wanted, same).in1 - values.begin();
    if (at == std::ssize(values)) continue;
    const std::int64_t index = at / expected[array].parts();
    const auto shown = [&](const Array& in) { return text_of(in.type, in.get(index)); };
    std::string text = fmt::format("{} array {}[{}] is {}, not {}", name_of(expected[array].type), array, index,
                                   shown(got[array]), shown(expected[array]));
    const bool alone = std::ranges::count(items, array, [](const Item& item) { return item.output().array; }) == 1;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (holds(items[i].output(), array, index) || (alone && items[i].output().array == array)) {
        text += fmt::format("\nitem {}, as it should end: {}", i, describe(items[i], expected));
      }
    }
    return text;
  }
  return "";
}

bool same_value(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

}  // namespace

double relative_bound(const Item& item, DataType type) {
  if (item.op == SHEAF_OP_FILL || item.op == SHEAF_OP_COPY) return 0;
  const bool sums = item.op == SHEAF_OP_GEMM || item.op == SHEAF_OP_DOT;
  const std::int64_t k = sums ? item.operands[1].rows : 0;
  const double epsilon = part_type(type) == DataType::f64 ? DBL_EPSILON : FLT_EPSILON;
  return static_cast<double>(k + 2) * (is_complex(type) ? 2 : 1) * epsilon;
}

std::vector<Outcome> evaluate(const Item& item, const Arrays& arrays) {
  std::vector<Outcome> sums(item.output().rows * item.output().cols);
  const auto operand = [&](std::size_t which) { return elements_in(item.operands[which], arrays); };
  const auto real = [&](std::size_t which) { return value_of(item, which, arrays); };
  switch (item.op) {
    case SHEAF_OP_GEMM:
      add_product(real(0), operand(0), operand(1), item.output().cols, sums);
      if (real(1) != 0) add_terms(real(1), operand(2), sums.data());
      break;
    case SHEAF_OP_DOT:
      add_product(1, operand(0), operand(1), 1, sums);
      break;
    case SHEAF_OP_AXPY:
      if (real(0) != 0) add_terms(real(0), operand(0), sums.data());
      add_terms(1, operand(1), sums.data());
      break;
    case SHEAF_OP_FILL:
      add_terms(real(0), std::vector<Number>(sums.size(), 1), sums.data());
      break;
    default:  // scale and copy
      add_terms(item.op == SHEAF_OP_SCALE ? real(0) : 1, operand(0), sums.data());
  }
  return sums;
}

void store(const Item& item, const std::vector<Outcome>& outcomes, Arrays& arrays) {
  Array& array = arrays[item.output().array];
  auto outcome = outcomes.begin();
  for (const std::int64_t index : item.output().indices()) array.set(index, outcome++->value);
}

Arrays run_on_host(const Program& program) {
  Arrays arrays = program.arrays;
  for (const Item& item : program.items) store(item, evaluate(item, arrays), arrays);
  return arrays;
}

bool is_legal(const Item& item) {
  const View& output = item.output();
  std::vector<std::int64_t> written = output.indices();
  std::sort(written.begin(), written.end());
  if (std::adjacent_find(written.begin(), written.end()) != written.end()) return false;

  const auto meets_output = [&](const View& view) {
    return view.array == output.array && std::ranges::any_of(view.indices(), [&](std::int64_t index) {
             return std::binary_search(written.begin(), written.end(), index);
           });
  };
  for (const Coefficient& real : item.reals) {
    if (real.element && meets_output(*real.element)) return false;
  }
  const bool element_wise = item.op == SHEAF_OP_AXPY || item.op == SHEAF_OP_COPY;
  if (element_wise && item.operands.front().indices() == output.indices()) return true;
  return std::none_of(item.operands.begin(), item.operands.end() - 1, meets_output);
}

std::string compare_values(const Program& program, const Arrays& got, const Arrays& expected) {
  return compare(program.items, got, expected, same_value);
}

std::string compare_bits(const Program& program, const Arrays& got, const Arrays& expected) {
  return compare(program.items, got, expected,
                 [](double x, double y) { return std::bit_cast<std::uint64_t>(x) == std::bit_cast<std::uint64_t>(y); });
}

std::string compare_within_bound(const Item& item, const Arrays& before, const Arrays& after) {
  const std::vector<Outcome> outcomes = evaluate(item, before);
  const std::size_t array = item.output().array;
  const double bound = relative_bound(item, before[array].type);
  Arrays expected = before;
  auto outcome = outcomes.begin();
  for (const std::int64_t index : item.output().indices()) {
    const Number got = after[array].get(index);
    const Number error = got - outcome->value;
    const double most = bound * outcome->magnitude;
    expected[array].set(index, std::abs(error.re) <= most && std::abs(error.im) <= most ? got : outcome->value);
    ++outcome;
  }
  return compare({item}, after, expected, same_value);
}

}  // namespace sheaf::check
