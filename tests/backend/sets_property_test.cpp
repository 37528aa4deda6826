// Random ops on random sets give the bits, the failures and the refusals of the loops that they stand for.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "model/random.hpp"
#include "model/sets.hpp"
#include "model/trial.hpp"
#include "set_tools.hpp"

namespace sheaf::test {
namespace {

/// The other backends are slow, and plan on one thread.
bool is_cpu() { return backend().name() == "cpu"; }

template <class Draw>
Ints drawn_list(std::int64_t count, Draw draw) {
  Ints values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = draw(i);
  return values;
}

/// Buffers, with the contents that each run starts from.
class Memory {
 public:
  Memory(Backend on, Random& random) : on_(std::move(on)), random_(random) {}

  /// Integers are mostly 0, which is a row of any table.
  DataBuffer add(DataType type, std::int64_t length) {
    Doubles values(length);
    for (double& value : values) {
      value = is_floating(type) ? random_.value(Values::reals) : static_cast<double>(random_.one_in(5));
    }
    start_.push_back(std::move(values));
    return buffers_.emplace_back(on_.allocate(type, length));
  }

  /// Those of the last buffer.
  Doubles& values() { return start_.back(); }
  [[nodiscard]] const Backend& backend() const { return on_; }

  /// What is left in the buffers, and a line for each failure.
  [[nodiscard]] std::pair<Arrays, std::string> after(const Batch& batch, bool as_plan = false) const {
    for (std::size_t i = 0; i < buffers_.size(); ++i) buffers_[i].set_data(start_[i]);
    std::string failures;
    const Event event = as_plan ? on_.executor().prepare(batch).submit() : on_.executor().submit(batch);
    for (const ItemFailure& x : event.report()) {
      failures += fmt::format("{} {} {} {}: {}\n", x.item, x.op, static_cast<int>(x.code), x.detail, x.message);
    }
    return {contents_of(buffers_), failures};
  }

  /// Runs the ops on sets both as a batch and as a plan, which take different paths. Returns whether any item failed.
  [[nodiscard]] bool require_same_results(const Batch& on_sets, const Batch& loop) const {
    REQUIRE(on_sets.size() == loop.size());
    const auto [expected, expected_failures] = after(loop);
    Trial trial(Program{expected, {}});
    trial.signs_matter.flip();
    std::vector results{after(on_sets), after(on_sets, /*as_plan=*/true)};
    if (loop.size() > 10'000) results.push_back(after(loop, /*as_plan=*/true));  // threads share its compilation
    for (const auto& [arrays, failures] : results) {
      REQUIRE(failures == expected_failures);
      if (const std::optional<Finding> finding = judge(trial, {arrays})) FAIL(finding->text());
    }
    return !expected_failures.empty();
  }

 private:
  Backend on_;
  Random& random_;
  std::vector<DataBuffer> buffers_;
  std::vector<Doubles> start_;
};

// ---- Every op ----

/// For each operand its rows, its columns and its type: t for the op's own, o for the other real type, i for i32, and u
/// for u64. A dash leaves the operand out. The solve that goes with a factorisation follows it.
constexpr std::pair<std::string_view, std::string_view> op_recipes[]{{"gemm", "mkt knt mnt"},
                                                                     {"gemm", "mmt mmt mmt"},
                                                                     {"dot", "mnt mnt 11t"},
                                                                     {"dot", "m1t m1t 11t"},
                                                                     {"axpy", "mnt mnt"},
                                                                     {"axpy", "m1t m1t"},
                                                                     {"scale", "mnt"},
                                                                     {"fill", "m1t"},
                                                                     {"hadamard", "mnt mnt mnt"},
                                                                     {"copy", "mmt mmt"},
                                                                     {"copy", "mno mnt"},
                                                                     {"norm2", "mnt 11t"},
                                                                     {"divide", "11t"},
                                                                     {"multiply", "11t"},
                                                                     {"negate", "11t"},
                                                                     {"square_root", "11t"},
                                                                     {"cholesky", "mmt"},
                                                                     {"cholesky_solve", "mmt mnt"},
                                                                     {"lu", "mmt m1i"},
                                                                     {"lu_solve", "mmt m1i m1t"},
                                                                     {"triangular_solve", "mmt mmt"},
                                                                     {"qr", "mmt mmt mmt"},
                                                                     {"least_squares", "mnt mkt nkt 11i"},
                                                                     {"eigh", "mmt m1t mmt"},
                                                                     {"svd", "mmt m1t --- mmt"},
                                                                     {"gram", "mnt k1i k1t nnt"},
                                                                     {"embedding_bag", "mnt k1i --- knt k1t"},
                                                                     {"scatter_add", "mnt k1i k1i knt ---"},
                                                                     {"skip_gram", "k1i mnt mnt m1u --- --- ---"},
                                                                     {"cbow", "k1i mnt mnt m1u --- m1t ---"}};

/// Draws ops on a growing stock of sets, which all have one number of members. The sizes of member i depend only on
/// `i % period`, so selections that differ can still go together.
class RandomOps {
 public:
  RandomOps(Memory& memory, Random& random, std::int64_t count)
      : memory_(memory), random_(random), count_(count), period_(random.one_of({1, 1, 2, 5})) {
    const std::int64_t longest = count > 1000 ? 3 : random.one_of({3, 7});
    for (const char letter : {'m', 'n', 'k'}) {
      const Ints sides = drawn_list(period_, [&](auto) { return random.one_in(12) ? 0 : random.any(1, longest); });
      sizes_[letter] = drawn_list(count, [&](std::int64_t i) { return sides[i % period_]; });
    }
    sizes_['1'] = Ints(count, 1);
    arena_ = memory.add(type_, 3000);
  }

  EachItem next() {
    const bool solves = (last_.op == "cholesky" || last_.op == "lu") && !random_.one_in(4);
    recipe_ = solves ? recipe_ + 1 : random_.any(0, std::ssize(op_recipes) - 1);
    if (!solves && (last_.op.empty() || random_.one_in(2))) choose_members();
    const auto [name, operands] = op_recipes[recipe_];
    EachItem item{name, solves ? last_.operands : std::vector<each::Operand>()};
    for (std::size_t at = 4 * item.operands.size(); at < operands.size(); at += 4) {
      item.operands.push_back(operands[at] == '-' ? each::Operand() : operand(operands.substr(at, 3)));
    }
    const schema::Schema& schema = *signature_of(name).schema;
    while (item.reals.size() < schema.reals.size()) item.reals.push_back(coefficient());
    for (const schema::IntegerRule& rule : schema.integer_rules) {
      item.integers.push_back(random_.any(std::max<std::int64_t>(rule.least, 0), std::min<std::int64_t>(rule.most, 2)));
    }
    return last_ = item;
  }

 private:
  using SetKey = std::tuple<char, char, DataType>;

  /// All members, or a selection that is long, short or empty, and whose members may all have one size.
  void choose_members() {
    picks_.reset();
    has_one_size_ = period_ == 1;
    if (random_.one_in(3)) return;
    const auto length = random_.one_of<std::int64_t>({count_, count_, 2 * count_, 5, 3, 2, 1, 0});
    const std::int64_t first = random_.one_in(2) ? 0 : random_.any(0, count_ - 1);
    const std::int64_t step = random_.one_in(3) ? period_ : 1;
    has_one_size_ = step == period_;
    picks_ = drawn_list(length, [&](auto) { return first + step * random_.any(0, (count_ - 1 - first) / step); });
  }

  Matrices chosen(const Matrices& set) {
    if (random_.one_in(5)) {  // other members of the same sizes
      const auto alike = [&](std::int64_t i) {
        const std::int64_t first = (picks_ ? (*picks_)[i] : i) % period_;
        return first + period_ * random_.any(0, (count_ - 1 - first) / period_);
      };
      return set.select(drawn_list(picks_ ? std::ssize(*picks_) : count_, alike));
    }
    if (!picks_ || !random_.one_in(4)) return picks_ ? set.select(*picks_) : set;
    const Matrices backwards = set.select(drawn_list(count_, [&](std::int64_t i) { return count_ - 1 - i; }));
    return backwards.select(drawn_list(std::ssize(*picks_), [&](std::int64_t i) { return count_ - 1 - (*picks_)[i]; }));
  }

  each::Operand operand(std::string_view recipe) {
    const std::map<char, DataType> types{{'t', type_}, {'o', type_ == f32 ? f64 : f32}, {'i', i32}, {'u', u64}};
    const char rows = random_.one_in(60) ? 'k' : recipe[0];  // a mistake
    const Matrices set = chosen(random_.one_in(5) ? stocked({recipe[1], rows, types.at(recipe[2])}).transposed()
                                                  : stocked({rows, recipe[1], types.at(recipe[2])}));
    if (set.size() == 0 || !has_one_size_ || !random_.one_in(5)) return set;
    return set[random_.any(0, set.size() - 1)];
  }

  each::Coefficient coefficient() {
    if (!random_.one_in(3)) return random_.one_of({1.0, 1.0, 1.0, 0.0, -0.7});
    const Matrices elements = stocked({'1', '1', random_.one_of({f32, f64})});
    if (random_.one_in(3)) return elements.element(random_.any(0, count_ - 1));
    return chosen(elements);
  }

  Matrices stocked(const SetKey& key) {
    std::vector<Matrices>& sets = stock_[key];
    if (sets.empty() || random_.one_in(sets.size() + 1)) return sets.emplace_back(new_set(key));
    return sets[random_.any(0, std::ssize(sets) - 1)];
  }

  Matrices new_set(const SetKey& key) {
    const auto& [rows, cols, type] = key;
    const bool is_strided = random_.one_in(3);
    const Form form = is_strided ? random_.form() : Form{.column_major = random_.one_in(4)};
    std::vector<View> views(count_);
    for (std::int64_t i = 0; i < count_; ++i) views[i] = lay_out(sizes_[rows][i], sizes_[cols][i], form);
    const DataBuffer buffer = place(views, type);
    const auto list = [&](std::int64_t View::*field) {
      return drawn_list(count_, [&](std::int64_t i) { return views[i].*field; });
    };
    const Ints offsets = list(&View::offset);
    const Layout layout = form.column_major ? Layout::column_major : Layout::row_major;
    if (!is_strided) return buffer.matrices({sizes_[rows], sizes_[cols], offsets, layout});
    return buffer.matrices(
        {sizes_[rows], sizes_[cols], offsets, layout, list(&View::row_stride), list(&View::col_stride)});
  }

  /// The members ascend or are shuffled, and may overlap. Returns a buffer of their own, or a part of the arena.
  DataBuffer place(std::vector<View>& views, DataType type) {
    Ints order = drawn_list(count_, [](std::int64_t i) { return i; });
    if (random_.one_in(3)) std::shuffle(order.begin(), order.end(), std::mt19937_64(random_.any(0, most)));
    const std::int64_t gap = random_.one_of({0, 0, 0, 0, 0, 2, 2, -1});
    std::int64_t start = 0;
    std::int64_t length = 0;
    for (const std::int64_t i : order) {
      views[i].offset += start;
      length = std::max(length, start + views[i].extent());
      start += std::max<std::int64_t>(views[i].extent() + gap, 0);
    }
    if (type == type_ && length + 3 <= arena_.length() && random_.one_in(3)) return part_of_arena(length);
    DataBuffer buffer = memory_.add(type, length);
    for (const View& view : views) {  // so that most factorisations succeed
      if (!is_floating(type) || view.rows != view.cols || random_.one_in(20)) continue;
      for (std::int64_t i = 0; i < view.rows; ++i) memory_.values()[view.index(i, i)] += 4;
    }
    return buffer;
  }

  /// It may overlap earlier parts, and may be another wrap of the same memory.
  DataBuffer part_of_arena(std::int64_t length) {
    const std::int64_t start = random_.any(0, std::min(arena_.length() - length, 4 * length));
    if (random_.one_in(2) || !wraps_host_memory(memory_.backend())) return arena_.view({start, length});
    return memory_.backend().adopt(type_, arena_.address() + start * size_of(type_), length, true);
  }

  Memory& memory_;
  Random& random_;
  DataType type_ = random_.one_of({f32, f64});
  std::int64_t count_;
  std::int64_t period_;
  std::map<char, Ints> sizes_;
  DataBuffer arena_;
  std::map<SetKey, std::vector<Matrices>> stock_;
  std::optional<Ints> picks_;
  bool has_one_size_ = false;
  std::int64_t recipe_ = 0;
  EachItem last_;
};

void add_as_loop(const EachItem& op, Batch& batch) {
  std::size_t count = 1;
  for (const each::Operand& x : op.operands) count = x.set() ? x.set().size() : count;
  for (const each::Coefficient& x : op.reals) count = x.set() ? x.set().size() : count;
  Aggregate item{.name = std::string(op.op), .index_arguments = op.integers};
  for (std::size_t i = 0; i < count; ++i) {
    item.arguments.clear();
    item.real_arguments.clear();
    for (const each::Operand& x : op.operands) item.arguments.emplace_back(x.set() ? x.set()[i] : x.single());
    for (const each::Coefficient& x : op.reals) {
      item.real_arguments.emplace_back(x.set() ? Scalar(x.set().element(i)) : x.single());
    }
    batch.add(item);
  }
}

/// The code and the message, without the member that it may name. Empty if the batch is accepted.
std::string refusal_of(const Backend& on, const Batch& batch) try {
  (void)on.executor().prepare(batch);
  return "";
} catch (const Error& error) {
  std::string message = error.what();
  const std::size_t member = message.find(", member ");
  if (member != std::string::npos) message.erase(member, message.find(')') - member);
  return fmt::format("{} {}", static_cast<int>(error.code()), message);
}

struct Coverage {
  std::map<std::string_view, int> accepted;
  int refused = 0;
  int with_failures = 0;
};

/// An op that is refused must be so in both forms, and is then left out.
void compare_random_batch(std::uint64_t seed, std::int64_t members, int calls, Coverage& coverage) {
  CAPTURE(seed);
  Random random(seed);
  Memory memory(load_backend({}, {.threads = members > 1000 ? 3 : random.one_of({1, 3})}), random);
  RandomOps ops(memory, random, members);
  Batch on_sets;
  Batch loop;
  for (int call = 0; call < calls; ++call) {
    const EachItem op = ops.next();
    Batch longer_on_sets = on_sets;
    Batch longer_loop = loop;
    random.one_in(6) ? add_as_loop(op, longer_on_sets) : op.add_to(longer_on_sets);
    add_as_loop(op, longer_loop);
    const std::string refusal = refusal_of(memory.backend(), longer_loop);
    REQUIRE(refusal_of(memory.backend(), longer_on_sets) == refusal);
    ++(refusal.empty() ? coverage.accepted[op.op] : coverage.refused);
    if (!refusal.empty()) continue;
    on_sets = std::move(longer_on_sets);
    loop = std::move(longer_loop);
  }
  coverage.with_failures += memory.require_same_results(on_sets, loop) ? 1 : 0;
}

TEST_CASE("random ops on sets give what their loops give, and are refused just as those are") {
  const std::array held{load_backend({}, {.threads = 1}), load_backend({}, {.threads = 3})};  // so that they stay open
  Coverage coverage;
  for (int seed = 0; seed < (is_cpu() ? 400 : 100); ++seed) {
    compare_random_batch(seed, seed % 10 == 0 ? 150 : 5 + seed % 11, 12, coverage);
  }
  schema::NativeOps::for_each([&]<template <class> class Op>() {
    CHECK_MESSAGE(coverage.accepted[schema::schema_of<Op>.name] > 0, std::string(schema::schema_of<Op>.name));
  });
  CHECK(coverage.refused > 50);
  CHECK(coverage.with_failures > 20);
}

TEST_CASE("so do ops on sets that are large enough for threads to share their planning") {
  if (!is_cpu()) MESSAGE("skipped: the backend plans on one thread");
  Coverage coverage;
  for (int seed = 0; seed < 4 && is_cpu(); ++seed) compare_random_batch(seed, 17'000, 4, coverage);
}

// ---- Gemms of packed blocks ----

/// Products of random blocks, summed into the blocks of c.
class RandomProducts {
 public:
  RandomProducts(Memory& memory, Random& random, std::int64_t count, const Ints& sides, const Ints& depths)
      : random_(random), type_(random.one_of({f32, f64})) {
    const auto blocks = random.one_of<std::int64_t>({1, 3, count / 8 + 1, count});
    const auto any_of = [&](const Ints& sizes) { return sizes[random.any(0, std::ssize(sizes) - 1)]; };
    const Ints rows = drawn_list(blocks, [&](auto) { return any_of(sides); });
    const Ints cols = drawn_list(blocks, [&](auto) { return any_of(sides); });
    const std::int64_t gap = count < 1000 ? random.one_of({0, 0, 0, 3, 200, -1}) : 0;
    Ints starts(blocks + 1);
    for (std::int64_t i = 0; i < blocks; ++i)
      starts[i + 1] = starts[i] + std::max<std::int64_t>(rows[i] * cols[i] + gap, 0);
    picks_ = drawn_list(count, [&](auto) { return random.any(0, blocks - 1); });
    if (random.one_in(4)) std::ranges::sort(picks_);
    m_ = drawn_list(count, [&](std::int64_t i) { return rows[picks_[i]]; });
    n_ = drawn_list(count, [&](std::int64_t i) { return cols[picks_[i]]; });
    k_ = drawn_list(count, [&](auto) { return any_of(depths); });
    a_offsets_ = drawn_list(count, [&](auto) { return random.any(0, 500); });
    b_offsets_ = drawn_list(count, [&](auto) { return random.any(0, 500); });
    c_offsets_ = drawn_list(count, [&](std::int64_t i) { return starts[picks_[i]]; });
    inputs_ = memory.add(type_, 500 + std::ranges::max(sides) * std::ranges::max(depths));
    c_ = memory.add(type_, starts.back() + 1)
             .matrices({rows, cols, std::span(starts).first(blocks), any_layout(c_layout_)});
  }

  /// Adds them as a Gemms or on sets, and as a loop. The blocks of c may be filled first.
  void add(Batch& in_bulk, Batch& loop) {
    if (random_.one_in(2)) {
      const double value = random_.one_of({0.0, 0.0, 0.0, -0.0, 2.0});
      in_bulk.add(each::Fill{c_, value});
      for (std::size_t i = 0; i < c_.size(); ++i) loop.add(Fill{c_[i], value});
    }
    Gemms gemms{inputs_,
                inputs_,
                c_.buffer(),
                m_,
                n_,
                k_,
                a_offsets_,
                b_offsets_,
                c_offsets_,
                random_.one_of({1.0, 1.0, 1.0, 1.0, -0.3, 0.0}),
                random_.one_of({1.0, 1.0, 1.0, 0.0, 0.6})};
    gemms.c_layout = c_layout_;
    const Matrices a = inputs_.matrices({m_, k_, a_offsets_, any_layout(gemms.a_layout)});
    const Matrices b = inputs_.matrices({k_, n_, b_offsets_, any_layout(gemms.b_layout)});
    const Matrices c = c_.select(picks_);
    const std::int64_t form = random_.any(0, 2);
    const each::Gemm op = form == 0
                              ? each::Gemm{b.transposed(), a.transposed(), c.transposed(), gemms.alpha, gemms.beta}
                              : each::Gemm{a, b, c, gemms.alpha, gemms.beta};
    form == 1 ? in_bulk.add(gemms) : in_bulk.add(op);
    for (std::size_t i = 0; i < c.size(); ++i) {
      loop.add(Gemm{op.a.set()[i], op.b.set()[i], op.c.set()[i], gemms.alpha, gemms.beta});
    }
  }

 private:
  Layout any_layout(Layout& noted) { return noted = random_.one_of({Layout::row_major, Layout::column_major}); }

  Random& random_;
  DataType type_;
  Ints picks_, m_, n_, k_, a_offsets_, b_offsets_, c_offsets_;
  DataBuffer inputs_;
  Layout c_layout_{};
  Matrices c_;
};

void compare_random_products(int seeds, std::int64_t count, const Ints& sides, const Ints& depths) {
  const std::array backends{load_backend({}, {.threads = 3}), load_backend({}, {.threads = 1})};
  for (int seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Memory memory(backends.at(seed % 4 / 3), random);
    RandomProducts products(memory, random, count, sides, depths);
    Batch in_bulk;
    Batch loop;
    for (std::int64_t calls = random.any(1, 2); calls > 0; --calls) products.add(in_bulk, loop);
    CHECK_FALSE(memory.require_same_results(in_bulk, loop));
  }
}

TEST_CASE("gemms on packed sets give the bits of their loops, in all layouts") {
  const int scale = is_cpu() ? 10 : 1;
  SUBCASE("small and thin") { compare_random_products(30 * scale, 40, {0, 1, 2, 2, 3, 5, 8, 13}, {0, 1, 2, 3, 5, 13}); }
  SUBCASE("long sums") { compare_random_products(8 * scale, 400, {2, 5}, {2, 3, 3, 4, 9}); }
  SUBCASE("deep") { compare_random_products(6 * scale, 20, {1, 2, 9}, {1, 4, 127, 128, 129, 300}); }
  SUBCASE("large") { compare_random_products(3 * scale, 5, {1, 3, 128, 129}, {1, 2, 17}); }
  SUBCASE("shared by threads") { compare_random_products(is_cpu() ? 16 : 0, 17'000, {1, 2, 3}, {1, 2, 4}); }
}

// ---- Systems ----

/// Each hundredth keeps its random diagonal, and so may fail.
Matrices random_systems(Memory& memory, const Ints& sizes) {
  const std::int64_t length = std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), std::int64_t{0});
  Matrices a = memory.add(f64, length).matrices({sizes, sizes});
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::int64_t j = 0; j < sizes[i] && i % 100 != 0; ++j)
      memory.values()[a[i].offset() + j * (sizes[i] + 1)] += 70;
  }
  return a;
}

/// Returns whether any item failed.
bool compare_random_solves(int seed, int threads, bool with_pivots) {
  CAPTURE(seed);
  Random random(seed);
  Memory memory(load_backend({}, {.threads = threads}), random);
  const Ints sizes = drawn_list(2'500, [&](auto) { return random.any(0, random.one_in(200) ? 70 : 9); });
  const std::int64_t rows = std::reduce(sizes.begin(), sizes.end());
  const Matrices a = random_systems(memory, sizes);
  const Matrices b = memory.add(f64, rows).matrices({.rows = sizes});
  const Matrices pivots = memory.add(i32, rows).matrices({.rows = sizes});
  Batch loop;
  for (std::size_t i = 0; i < a.size(); ++i)
    with_pivots ? loop.add(Lu{a[i], pivots.vector(i)}) : loop.add(Cholesky{a[i]});
  for (std::size_t i = 0; i < a.size(); ++i) {
    with_pivots ? loop.add(LuSolve{a[i], pivots.vector(i), b[i]}) : loop.add(CholeskySolve{a[i], b[i]});
  }
  return memory.require_same_results(with_pivots ? batch_of(each::Lu{a, pivots}, each::LuSolve{a, pivots, b})
                                                 : batch_of(each::Cholesky{a}, each::CholeskySolve{a, b}),
                                     loop);
}

TEST_CASE("thousands of factors and solves on one set give the bits and the failures of their loops") {
  CHECK(compare_random_solves(0, 3, /*with_pivots=*/false));
  if (!is_cpu()) return;
  CHECK(compare_random_solves(1, 1, /*with_pivots=*/false));
  for (const int threads : {1, 3}) CHECK_FALSE(compare_random_solves(1 + threads, threads, /*with_pivots=*/true));
}

}  // namespace
}  // namespace sheaf::test
