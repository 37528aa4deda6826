#include "trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host_model.hpp"

namespace sheaf::check {
namespace {

constexpr std::size_t most_items_shown = 12;

std::string_view code_name(ErrorCode code) {
  constexpr std::array names{"no code",       "invalid_argument", "out_of_range", "unsupported", "unavailable",
                             "out_of_memory", "item_failed",      "device_lost",  "internal",    "io_failed"};
  const auto number = static_cast<std::size_t>(code);
  return number < names.size() ? names.at(number) : "an unknown code";
}

std::string describe_failures(const std::vector<ItemFailure>& failures, bool with_messages = false) {
  std::vector<std::string> parts;
  parts.reserve(failures.size());
  for (const ItemFailure& failure : failures) {
    parts.push_back(fmt::format("item {} ({}) fails with {} and the detail {}", failure.item, failure.op,
                                code_name(failure.code), failure.detail));
    if (with_messages && !failure.message.empty()) parts.back() += ": " + failure.message;
  }
  return parts.empty() ? "no item fails" : fmt::to_string(fmt::join(parts, "; "));
}

/// Says what an element that has the wrong value is to the items, of which the later ones come first.
std::string describe_wrong_element(const Program& program, std::size_t array, std::int64_t index) {
  const bool written = program.arrays[array].written;
  std::string beside;
  for (std::size_t number = program.items.size(); number-- > 0;) {
    const Item& item = program.items[number];
    const std::string of_item = program.items.size() > 1 ? fmt::format(" of item {}", number) : "";
    for (std::size_t which = item.operands.size(); which-- > 0;) {
      const View& view = item.operands[which];
      if (view.array != array) continue;
      const std::string_view name = signature_of(item).operands.at(which);
      const std::vector<std::int64_t> indices = view.indices();
      const std::int64_t at = std::ranges::find(indices, index) - indices.begin();
      if (at != std::ssize(indices)) {
        const std::string element = fmt::format("{}({}, {}){}", name, at / view.cols, at % view.cols, of_item);
        return written ? element + " is wrong" : "the input " + element + " has changed";
      }
      if (beside.empty()) beside = fmt::format(", outside {}{},", name, of_item);
    }
  }
  return fmt::format("the guard at offset {} of buffer {}{} has been overwritten", index, array, beside);
}

std::optional<Finding> judge_array(const Trial& trial, std::size_t array, const Array& found) {
  const Array& expected = trial.expected.arrays[array];
  const std::vector<double>& slack = trial.slack[array];
  const bool signs_matter = trial.signs_matter[array];
  for (std::size_t at = 0; at < found.values.size(); ++at) {
    const double got = found.values[at];
    const double wanted = expected.values[at];
    if (got == wanted && (!signs_matter || std::signbit(got) == std::signbit(wanted))) continue;
    if (std::isnan(got) && std::isnan(wanted)) continue;
    const std::int64_t index = static_cast<std::int64_t>(at) / expected.parts();
    if (found.get(index).is_nan() && expected.get(index).is_nan()) continue;
    const double error = slack.empty() ? 0 : slack[index];
    if (error > 0 && (std::isinf(error) || std::abs(got - wanted) <= error)) continue;
    return Finding{
        describe_wrong_element(trial.program, array, index),
        text_of(expected.type, expected.get(index)) + (error > 0 ? fmt::format(", within {:.2g}", error) : ""),
        text_of(expected.type, found.get(index))};
  }
  return std::nullopt;
}

/// How far from the rounded `sum` one may end that is `error` off before it is rounded, once, to a narrower type.
double error_once_rounded(DataType type, double sum, double error) {
  const double rounded = round_to(type, sum);
  return std::fmax(round_to(type, sum + error) - rounded, rounded - round_to(type, sum - error));
}

}  // namespace

Trial::Trial(Program given)
    : program(std::move(given)),
      expected{program.arrays},
      slack(program.arrays.size()),
      signs_matter(program.arrays.size()) {}

void Trial::expect(const View& view, std::span<const Number> values) { set_elements(view, values, expected.arrays); }

void Trial::expect(const View& view, const std::vector<double>& values) {
  expect(view, std::vector<Number>(values.begin(), values.end()));
}

void Trial::allow(const View& view, std::int64_t row, std::int64_t col, double error) {
  slack[view.array].resize(program.arrays[view.array].length());
  slack[view.array][view.index(row, col)] = error;
}

void Trial::allow(const View& view, double error) {
  for (std::int64_t at = 0; at < view.rows * view.cols; ++at) allow(view, at / view.cols, at % view.cols, error);
}

void Trial::expect_failure(ErrorCode code, std::int64_t detail, std::size_t item) {
  expected.failures.push_back({.item = item,
                               .op = std::string(signature_of(program.items.at(item)).op),
                               .code = code,
                               .detail = detail,
                               .message = ""});
}

void Trial::append(const Trial& other) {
  for (ItemFailure failure : other.expected.failures) {
    failure.item += program.items.size();
    expected.failures.push_back(std::move(failure));
  }
  for (const Property& property : other.properties) {
    properties.push_back({property.judge, property.first_item + program.items.size()});
  }
  for (const Item& item : other.program.items) {
    for (View* view : program.items.emplace_back(item).views()) view->array += program.arrays.size();
  }
  const auto extend = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
  extend(program.arrays, other.program.arrays);
  extend(expected.arrays, other.expected.arrays);
  extend(slack, other.slack);
  extend(signs_matter, other.signs_matter);
}

Trial modelled(const Program& program, Values values) {
  Trial trial(program);
  for (const Item& item : program.items) {
    const std::vector<Outcome> outcomes = evaluate(item, trial.expected.arrays);
    store(item, outcomes, trial.expected.arrays);
    if (values == Values::integers) continue;
    const View& output = item.output();
    const DataType type = program.arrays[output.array].type;
    const double bound = relative_bound(item, type);
    for (std::int64_t at = 0; at < std::ssize(outcomes); ++at) {
      double error = bound * outcomes[at].magnitude;
      if (type != arithmetic_type(type)) error = error_once_rounded(type, outcomes[at].value.re, error);
      trial.allow(output, at / output.cols, at % output.cols, error);
    }
  }
  return trial;
}

std::string Finding::text() const {
  std::string lines = problem;
  if (!expected.empty()) lines += "\nexpected: " + expected;
  if (!actual.empty()) lines += "\nactual:   " + actual;
  for (std::size_t i = 0; i < std::min(items.size(), most_items_shown); ++i) {
    lines += fmt::format("\nitem {}: {}", i, items[i]);
  }
  if (items.size() > most_items_shown) lines += fmt::format("\nand {} more items", items.size() - most_items_shown);
  return lines;
}

std::vector<std::string> describe_items(const Program& program, std::size_t most) {
  std::vector<std::string> items(std::min(most, program.items.size()));
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = describe(program.items[i], program.arrays);
  return items;
}

std::optional<Finding> judge(const Trial& trial, const Result& result) {
  std::optional<Finding> finding;
  const std::string expected = describe_failures(trial.expected.failures);
  if (expected != describe_failures(result.failures)) {
    finding = Finding{"the reported item failures are wrong", expected, describe_failures(result.failures, true)};
  }
  for (std::size_t array = 0; !finding && array < trial.program.arrays.size(); ++array) {
    finding = judge_array(trial, array, result.arrays.at(array));
  }
  for (const Property& property : trial.properties) {
    if (finding) break;
    const std::span items = std::span(trial.program.items).subspan(property.first_item);
    finding = property.judge(items, trial.program.arrays, result.arrays);
  }
  if (finding) finding->items = describe_items(trial.program);
  return finding;
}

}  // namespace sheaf::check
