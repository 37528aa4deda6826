// Many small gemms, beside every way of doing them with cuBLAS.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <optional>
#include <stdexcept>

#include "cases.hpp"
#include "forms.hpp"
#include "process.hpp"
#include "timing.hpp"

namespace sheaf::bench::cuda {
namespace {

constexpr int most_looped = 10'000;

/// A form that is this many times slower than the best is timed only once.
constexpr double hopeless = 3;

enum class Use : std::uint8_t { replay, one_shot };

/// A form, and what is known of it so far.
struct Entry {
  Form form;
  std::optional<Method> method{};                            ///< Empty once it is out of the contest.
  double seconds = std::numeric_limits<double>::infinity();  ///< For all products. Infinite if it could not run.
};

void clear_results(const Products& products) {
  products.c.fill(unwritten);
  products.c.flush();
}

void check_last_run(const Products& products, const Method& method, const std::string& name) {
  method.collect();
  const std::int64_t end =
      method.count == products.recipe.count ? products.c.length() : products.c_offsets[method.count];
  check_results(products.c, std::span(products.expected).first(end), name);
}

double for_all_products(const Products& products, const Method& method, double seconds) {
  return seconds * products.recipe.count / method.count;
}

/// Checks a form and times it once. One that cuBLAS or the card's memory does not allow is left out, and reported.
Entry audition(const Products& products, const Lanes& lanes, const Form& form) {
  const std::string name = fmt::format("{} ({})", form.peer, form.name);
  Entry entry{form};
  try {
    entry.method = form.prepare();
    clear_results(products);
    entry.method->run();
  } catch (const std::exception& error) {
    print_error(fmt::format("{} is left out: {}", name, error.what()).c_str());
    lanes.wait(lanes.size());
    return {form};
  }
  check_last_run(products, *entry.method, name);
  entry.seconds = for_all_products(products, *entry.method, seconds_of(entry.method->run));
  return entry;
}

double best_seconds(const std::vector<Entry>& entries) {
  return std::ranges::min_element(entries, {}, &Entry::seconds)->seconds;
}

std::vector<Entry> audition_all(const Products& products, const Lanes& lanes, const std::vector<Form>& forms) {
  std::vector<Entry> entries;
  for (const Form& form : forms) {
    entries.push_back(audition(products, lanes, form));
    const double limit = hopeless * best_seconds(entries);
    for (Entry& entry : entries) {
      if (entry.seconds > limit) entry.method.reset();  // frees its memory
    }
  }
  if (std::isinf(best_seconds(entries))) throw std::runtime_error("no form of cuBLAS could run");
  return entries;
}

/// Times Sheaf and the forms that are still in the contest, in turn. Gives Sheaf's time, and updates theirs.
double race(const Products& products, const Method& own, std::vector<Entry>& entries, int rounds) {
  std::vector<Contender> contenders{{"Sheaf", "", own.run}};
  for (const Entry& entry : entries) {
    if (entry.method) contenders.push_back({"cuBLAS", entry.form.name, entry.method->run});
  }
  const std::vector<double> seconds = time_interleaved(contenders, rounds);
  auto next = seconds.begin() + 1;
  for (Entry& entry : entries) {
    if (entry.method) entry.seconds = for_all_products(products, *entry.method, *next++);
  }
  return seconds.front();
}

/// The time and name of the peer's fastest form.
std::string peer_cell(std::string_view peer, const std::vector<Entry>& entries) {
  const Entry* best = nullptr;
  int left_out = 0;
  for (const Entry& entry : entries) {
    if (entry.form.peer != peer) continue;
    if (std::isinf(entry.seconds)) {
      ++left_out;
    } else if (best == nullptr || entry.seconds < best->seconds) {
      best = &entry;
    }
  }
  std::string cell = best == nullptr ? "" : fmt::format("{} ({})", milliseconds(best->seconds), best->form.name);
  if (left_out > 0) cell += fmt::format("{}{} left out", cell.empty() ? "" : "; ", left_out);
  return cell;
}

Method sheaf_method(const Products& products, Use use) {
  const AggregateExecutor executor = products.backend.executor();
  if (use == Use::one_shot) return {[&products, executor] { executor.run(products.batch()); }, products.recipe.count};
  return {[plan = executor.prepare(products.batch())] { plan.run(); }, products.recipe.count};
}

Cells gemm_contest(const Recipe& recipe, Use use, int loop_count, Target target, int rounds) {
  const Products products(open_cuda_backend(), recipe);
  const Method own = sheaf_method(products, use);
  clear_results(products);
  own.run();
  check_last_run(products, own, "Sheaf");

  const Lanes lanes(products.backend, lane_count);
  const auto forms = use == Use::replay ? replay_forms : one_shot_forms;
  std::vector<Entry> entries = audition_all(products, lanes, forms(products, lanes, loop_count));
  const double seconds = race(products, own, entries, rounds);

  const auto bytes = static_cast<double>(products.elements() * size_of(recipe.type));
  Cells cells{std::to_string(recipe.count), fmt::format("{:.0f}", bytes / seconds / 1e9), milliseconds(seconds)};
  for (const std::string_view peer : peer_names) cells.push_back(peer_cell(peer, entries));
  for (const std::string& cell : ratio_cells(best_seconds(entries) / seconds, target)) cells.push_back(cell);
  return cells;
}

Case gemm_case(Recipe recipe, Use use, Target target, int shrink) {
  recipe.count = shrunken(recipe.count, shrink);
  const int loop_count = std::min(recipe.count, std::max(most_looped / shrink, 10));
  const std::string sides = recipe.least == recipe.most ? fmt::format("uniform gemm {}", recipe.most)
                                                        : fmt::format("ragged gemm {}..{}", recipe.least, recipe.most);
  return {fmt::format("{}{} {}", use == Use::one_shot ? "one shot " : "", sides, name_of(recipe.type)),
          [=](int rounds) { return gemm_contest(recipe, use, loop_count, unless_shrunken(target, shrink), rounds); }};
}

Cells gemm_columns() {
  Cells columns{"Items", "Sheaf GB/s", "Sheaf"};
  columns.insert(columns.end(), peer_names.begin(), peer_names.end());
  columns.insert(columns.end(), {"Ratio", "Target", "Met"});
  return columns;
}

}  // namespace

Group gemm_replay_cases(int shrink) {
  Group group{"Plan replay, ms", gemm_columns(), {}};
  const auto add = [&](const Recipe& recipe, Target target) {
    group.cases.push_back(gemm_case(recipe, Use::replay, target, shrink));
  };
  for (const DataType type : {DataType::f32, DataType::f64}) add({type, 1'000'000, 1, 32}, 3);
  for (const DataType type : {DataType::f32, DataType::f64}) {
    add({type, 1'000'000, 16, 16}, 0.9);
    add({type, 250'000, 32, 32}, 0.9);
  }
  add({DataType::f32, 20'000, 1, 128}, {});
  const int side = std::max(static_cast<int>(1024 / std::cbrt(shrink)), 1);
  add({DataType::f32, 1, side, side}, {});
  return group;
}

Group gemm_one_shot_cases(int shrink) {
  return {"One shot, from a list of shapes, ms",
          gemm_columns(),
          {gemm_case({DataType::f32, 1'000'000, 1, 32}, Use::one_shot, 3, shrink)}};
}

}  // namespace sheaf::bench::cuda
