// A recommender's half-step in f32, used once on one thread. All users' matrices together would take 328 MB.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

#include "contest.hpp"
#include "half_step.hpp"
#include "once.hpp"
#include "process.hpp"

namespace sheaf::bench {
namespace {

constexpr int user_count = 20'000;
constexpr int film_count = 10'000;
constexpr int factor_count = HalfStep::factors;
constexpr double most_megabytes = 60;
const Cells als_libraries{"OpenBLAS"};

/// The numbers of ratings are log-normal, with a median of 28 and a mean of 50. A film's factors have about length 1.
HalfStep random_half_step(float* memory) {
  HalfStep step;
  step.table = {memory, std::size_t{film_count} * factor_count};
  step.fits = {memory + step.table.size(), std::size_t{user_count} * factor_count};
  std::mt19937 random(1);
  std::normal_distribution<float> factor(0, 0.125F);
  std::ranges::generate(step.table, [&] { return factor(random); });
  std::ranges::fill(step.fits, 0);
  std::lognormal_distribution<double> activity(3.3, 1.1);
  for (int user = 0; user < user_count; ++user) {
    step.starts.push_back(static_cast<int>(step.films.size()));
    step.counts.push_back(static_cast<int>(std::ceil(activity(random))));
    for (int i = 0; i < step.counts.back(); ++i) {
      step.films.push_back(std::uniform_int_distribution(0, film_count - 1)(random));
      step.ratings.push_back(static_cast<float>(std::uniform_int_distribution(1, 5)(random)));
    }
  }
  return step;
}

/// The batch for some of the users.
class HalfStepBatches {
 public:
  HalfStepBatches(const Backend& cpu, const HalfStep& step)
      : step_(step),
        table_(cpu.wrap(step.table)),
        films_(cpu.wrap(step.films)),
        ratings_(cpu.wrap(step.ratings)),
        fits_(cpu.wrap(step.fits)),
        identity_(cpu.zeros(DataType::f32, factor_count * factor_count)) {
    for (int j = 0; j < factor_count; ++j) identity_.put(j * (factor_count + 1), 1);
  }

  /// There is a user for each member of `a`, which holds the matrices.
  void add(int first, const Matrices& a, Batch& batch) const {
    const std::span counts = std::span(step_.counts).subspan(first, a.size());
    const std::span starts = std::span(step_.starts).subspan(first, a.size());
    const Matrix table = table_.matrix(film_count, factor_count);
    const Matrices films = films_.matrices({.rows = counts, .offsets = starts});
    const Matrices ratings = ratings_.matrices({.rows = counts, .offsets = starts});
    const Matrices x =
        fits_.view({.offset = std::int64_t{first} * factor_count, .length = std::ssize(counts) * factor_count})
            .matrices({.rows = factor_count, .count = counts.size()});
    batch.add(each::EmbeddingBag{.table = table, .indices = films, .output = x.transposed(), .weights = ratings});
    batch.add(each::Gram{.table = table, .indices = films, .c = a});
    batch.add(each::Axpy{.x = identity_.matrix(factor_count, factor_count), .y = a, .alpha = HalfStep::ridge});
    batch.add(each::Cholesky{.a = a});
    batch.add(each::CholeskySolve{.factor = a, .b = x});
  }

 private:
  const HalfStep& step_;
  DataBuffer table_, films_, ratings_, fits_, identity_;
};

Batch in_scratch(const Backend& cpu, const HalfStep& step) {
  Batch batch;
  const Matrices a = batch.scratch(DataType::f32, {.rows = factor_count, .cols = factor_count, .count = user_count});
  HalfStepBatches(cpu, step).add(0, a, batch);
  return batch;
}

/// Users take turns at one small set of matrices, and their ops stay groups.
Batch in_turns(const Backend& cpu, const HalfStep& step) {
  constexpr int at_once = 100;
  static_assert(user_count % at_once == 0);
  const Matrices a = cpu.matrices(DataType::f32, {.rows = factor_count, .cols = factor_count, .count = at_once});
  const HalfStepBatches batches(cpu, step);
  Batch batch;
  for (int first = 0; first < user_count; first += at_once) batches.add(first, a, batch);
  return batch;
}

double dot_in_f64(const auto* x, const auto* y) {
  return std::inner_product(x, x + factor_count, y, 0.0, std::plus(), std::multiplies<double>());
}

/// `|b - a x| / (|a| |x| epsilon)` in 2-norms, with a bound for `|a|`, which needs no a.
double fit_residual(const HalfStep& step, int user) {
  const float* x = &step.fits[user * factor_count];
  std::array<double, factor_count> residual{};
  for (int j = 0; j < factor_count; ++j) residual[j] = -double{HalfStep::ridge} * x[j];
  double a_norm = HalfStep::ridge;
  for (int i = step.starts[user]; i < step.starts[user] + step.counts[user]; ++i) {
    const float* y = &step.table[step.films[i] * factor_count];
    const double miss = step.ratings[i] - dot_in_f64(y, x);
    for (int j = 0; j < factor_count; ++j) residual[j] += miss * y[j];
    a_norm += dot_in_f64(y, y);
  }
  return std::sqrt(dot_in_f64(residual.data(), residual.data()) / dot_in_f64(x, x)) /
         (a_norm * std::numeric_limits<float>::epsilon());
}

void check_fits(const HalfStep& step, const Contender& contender) {
  std::ranges::fill(step.fits, std::nanf(""));
  contender.run();
  for (int user = 0; user < user_count; ++user) {
    const double residual = fit_residual(step, user);
    if (residual < 30) continue;
    throw std::runtime_error(fmt::format("{} ({}) leaves a scaled residual of {:.3g} for user {}", contender.library,
                                         contender.form, residual, user));
  }
}

Cells half_step_once(Batch (*batch_for)(const Backend&, const HalfStep&), int rounds) {
  const std::shared_ptr<void> memory = map_huge_pages(sizeof(float) * (film_count + user_count) * factor_count);
  const HalfStep step = random_half_step(static_cast<float*>(memory.get()));
  const Backend cpu = load_backend("cpu", {.threads = 1});
  const auto make = [&] { return batch_for(cpu, step); };
  const double megabytes = peak_growth([&] { cpu.executor().run(make()); }) / 1e6;

  std::vector<Contender> contenders = on_one_thread(half_step_loops(step), user_count);
  for (const Contender& own : once_and_replay(cpu, make)) contenders.push_back(own);
  for (const Contender& contender : contenders) check_fits(step, contender);
  Cells cells = once_cells(als_libraries, contenders, user_count, 1.8, rounds);
  cells.insert(cells.end(), {fmt::format("{:.1f}", megabytes), fmt::to_string(most_megabytes),
                             megabytes < most_megabytes ? "yes" : "no"});
  return cells;
}

}  // namespace

Group als_cases() {
  Cells columns = once_columns(als_libraries);
  columns.insert(columns.end(), {"Sheaf's peak MB", "Limit", "Met"});
  return {"Alternating least squares in f32, used once on one thread, ns per user",
          columns,
          {{"als half-step in turns", std::bind_front(half_step_once, in_turns)},
           {"als half-step in scratch", std::bind_front(half_step_once, in_scratch)}}};
}

}  // namespace sheaf::bench
