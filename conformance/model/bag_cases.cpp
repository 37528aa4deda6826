#include "bag_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "sheaf/executor.hpp"

namespace sheaf::check {
namespace {

const Signature& bag_signature(bool scatter) { return signature_of(scatter ? "scatter_add" : "embedding_bag"); }

/// Draws a case's item, and works out its result in this type.
template <class Float>
class BagModel {
 public:
  BagModel(Cases& cases, const BagCase& bag_case) : case_(bag_case) {
    draw_lists(cases.random());
    table_ = matrix(cases, lay_out(case_.rows, case_.width, case_.table_form), case_.table_type, case_.scatter);
    pooled_ = matrix(cases, lay_out(bags(), case_.width, case_.pooled_form), case_.pooled_type, !case_.scatter);

    const auto list = [&](DataType type, const std::vector<double>& values) {
      return cases.input(lay_out(std::ssize(values), 1, case_.list_form), type, values);
    };
    const std::vector<double> offsets(starts_.begin(), starts_.end() - (case_.offsets == Offsets::with_end ? 0 : 1));
    Item item{.operands = {table_, list(case_.index_type, indices_),
                           case_.offsets != Offsets::none ? list(case_.offset_type, offsets) : absent, pooled_,
                           case_.weight_type ? list(*case_.weight_type, weights_) : absent},
              .reals = {},
              .integers = {static_cast<std::int64_t>(case_.mode), case_.padding_index ? 1 : 0,
                           case_.padding_index.value_or(0)}};
    if (case_.scatter) item.reals.push_back(cases.coefficient(case_.alpha));
    cases.add(bag_signature(case_.scatter), item);
  }

  void apply(Trial& trial) const {
    for (std::int64_t bag = 0; bag < bags(); ++bag) case_.scatter ? scatter(bag, trial) : pool(bag, trial);
    if (case_.scatter) round_table(trial);
  }

 private:
  /// Far enough below the greatest for sums to round.
  static constexpr int least_exponent = 4 - std::numeric_limits<Float>::digits;

  [[nodiscard]] std::int64_t bags() const { return std::ssize(case_.sizes); }

  /// Of small integers, or of powers of two with either sign. Each type holds both.
  View matrix(Cases& cases, const View& layout, DataType type, bool written) const {
    Random& random = cases.random();
    std::vector<double> values(layout.rows * layout.cols);
    for (double& value : values) {
      value = random.value(case_.values);
      if (case_.values == Values::reals)
        value = std::ldexp(value < 0 ? -1 : 1, static_cast<int>(random.any(least_exponent, 6)));
    }
    return written ? cases.output(layout, type, values) : cases.input(layout, type, values);
  }

  void draw_lists(Random& random) {
    starts_ = {case_.offsets == Offsets::with_end ? 2 : 0};
    for (const std::int64_t size : case_.sizes) starts_.push_back(starts_.back() + size);
    indices_.assign(starts_.back() + starts_.front(), -77);
    weights_ = indices_;
    for (std::int64_t at = starts_.front(); at < starts_.back(); ++at) {
      const bool popular = random.any(1, 4) == 1;
      const std::int64_t row = random.any(0, popular ? std::min<std::int64_t>(3, case_.rows - 1) : case_.rows - 1);
      indices_[at] = static_cast<double>(case_.padding_index && random.any(1, 4) == 1 ? *case_.padding_index : row);
      weights_[at] = case_.weight_type ? std::array{-3.0, 0.5, 1.0, 2.5}.at(random.any(0, 3)) : 1;
    }
  }

  [[nodiscard]] std::int64_t row_at(std::int64_t at) const { return static_cast<std::int64_t>(indices_[at]); }

  [[nodiscard]] std::vector<std::int64_t> members_of(std::int64_t bag) const {
    std::vector<std::int64_t> members;
    for (std::int64_t at = starts_[bag]; at < starts_[bag + 1]; ++at) {
      if (row_at(at) != case_.padding_index) members.push_back(at);
    }
    return members;
  }

  void pool(std::int64_t bag, Trial& trial) const {
    const std::vector<std::int64_t> members = members_of(bag);
    for (std::int64_t col = 0; col < case_.width; ++col) {
      Float result = 0;
      for (const std::int64_t at : members) {
        const auto term = static_cast<Float>(weights_[at] * trial.at(table_, row_at(at), col));
        result = case_.mode != BagMode::max || at == members.front() ? result + term : std::max(result, term);
      }
      if (case_.mode == BagMode::mean && !members.empty()) result /= static_cast<Float>(members.size());
      trial.at(pooled_, bag, col) = round_to(case_.pooled_type, result);
    }
  }

  void scatter(std::int64_t bag, Trial& trial) const {
    const std::vector<std::int64_t> members = members_of(bag);
    const auto divisor = static_cast<Float>(case_.mode == BagMode::mean ? members.size() : 1);
    for (const std::int64_t at : members) {
      const Float factor = Float{case_.alpha} / divisor * static_cast<Float>(weights_[at]);
      for (std::int64_t col = 0; col < case_.width; ++col) {
        double& element = trial.at(table_, row_at(at), col);
        const Float update = factor * static_cast<Float>(trial.at(pooled_, bag, col));
        element = static_cast<Float>(element) + update;
      }
    }
  }

  /// Until then, the table holds sums that are not rounded to its type.
  void round_table(Trial& trial) const {
    std::vector<double>& values = trial.expected.arrays[table_.array].values;
    for (const std::int64_t at : table_.indices()) values[at] = round_to(case_.table_type, values[at]);
  }

  const BagCase& case_;
  std::vector<std::int64_t> starts_;
  std::vector<double> indices_, weights_;
  View table_, pooled_;
};

template <class Float>
Trial modelled_trial(Cases& cases, const BagCase& bag_case) {
  const BagModel<Float> model(cases, bag_case);
  Trial trial(cases.program());
  model.apply(trial);
  return trial;
}

Trial bags_without_margins(const BagCase& bag_case, Random& random) {
  Cases cases(bag_case.table_type, random, bag_case.values, 0);
  return bag_trial(cases, bag_case);
}

Placement at_a_guard_page(const Backend& backend, Random& random) {
  const Placement either = random.one_of({Placement::starts_at_guard, Placement::ends_at_guard});
  return wraps_host_memory(backend) ? either : Placement::uploaded;
}

}  // namespace

BagCase random_bag_case(Random& random, bool scatter, std::int64_t width, std::optional<DataType> table_type) {
  BagCase drawn{.scatter = scatter, .rows = random.one_of({1, 3, 20}), .width = random.at_most(width)};
  drawn.offsets = random.one_of({Offsets::none, Offsets::starts, Offsets::with_end});
  drawn.sizes.assign(random.between(1, 5), random.between(0, 4));
  if (drawn.offsets != Offsets::none)
    std::ranges::generate(drawn.sizes, [&] { return random.one_of({0, 1, 3, 6, 37}); });
  drawn.mode = random.one_of({BagMode::sum, BagMode::mean, scatter ? BagMode::sum : BagMode::max});
  drawn.table_type = table_type.value_or(random.one_of({DataType::f32, DataType::f16, DataType::bf16, DataType::f64}));
  const DataType arithmetic = drawn.table_type == DataType::f64 ? DataType::f64 : DataType::f32;
  drawn.pooled_type = random.one_of({arithmetic, drawn.table_type});
  if (random.one_in(2)) drawn.weight_type = random.one_of({arithmetic, drawn.table_type});
  drawn.index_type = random.one_of({DataType::i32, DataType::i64});
  drawn.offset_type = random.one_of({DataType::i32, DataType::i64});
  if (random.one_in(3)) drawn.padding_index = random.one_of({-1, 0, 1000});
  for (Form* form : {&drawn.table_form, &drawn.pooled_form, &drawn.list_form}) {
    if (random.one_in(3)) *form = random.form();
  }
  drawn.alpha = random.one_of({1.0F, -0.3F});
  return drawn;
}

Trial bag_trial(Cases& cases, const BagCase& bag_case) {
  return bag_case.table_type == DataType::f64 ? modelled_trial<double>(cases, bag_case)
                                              : modelled_trial<float>(cases, bag_case);
}

LoadedBags::LoadedBags(const Backend& backend, const BagCase& bag_case, Random& random)
    : trial_(bags_without_margins(bag_case, random)),
      loaded_(backend, trial_.program.arrays, at_a_guard_page(backend, random)) {}

void LoadedBags::add_to(Batch& batch) const { loaded_.add(batch, trial_.program.items.front()); }

std::vector<double> LoadedBags::result() const {
  const Arrays& arrays = trial_.program.arrays;
  return loaded_.buffers()[std::ranges::find_if(arrays, &Array::written) - arrays.begin()].to_vector<double>();
}

std::string LoadedBags::fault() const {
  const std::optional<Finding> finding = judge(trial_, {loaded_.read()});
  return finding ? finding->text() : "";
}

void LoadedBags::spoil(std::size_t operand, std::int64_t row, std::int64_t value) const {
  const View& list = trial_.program.items.front().operands[operand];
  loaded_.buffers()[list.array].put(list.index(row, 0), value);
}

std::string run_bag_case(const Backend& backend, const BagCase& bag_case, Random& random) {
  const LoadedBags loaded(backend, bag_case, random);
  Batch batch;
  loaded.add_to(batch);
  backend.executor().run(batch);
  return loaded.fault();
}

}  // namespace sheaf::check
