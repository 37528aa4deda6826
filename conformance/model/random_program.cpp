#include "random_program.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "host_model.hpp"

namespace sheaf::check {
namespace {

// Arrays 0 and 1 are the f32 and f64 ones that items write. Arrays 2 and 3 are only read, and so stay small.
constexpr std::size_t read_only = 2;

/// Draws items, and runs them on the host as it goes, to keep only those whose results stay in range.
class Generator {
 public:
  explicit Generator(const Recipe& recipe) : recipe_(recipe), random_(recipe.seed) {
    for (const DataType type : {DataType::f32, DataType::f64, DataType::f32, DataType::f64}) {
      Array& array = program_.arrays.emplace_back(Array{type, std::vector<double>(recipe.array_length)});
      for (double& value : array.values) value = round_to(type, random_.value(recipe.values));
    }
    program_.arrays[0].written = program_.arrays[1].written = true;
    state_ = program_.arrays;
  }

  Program mix() && {
    while (!full()) {
      const Item item = any_item(random_.between(0, 1));
      offer(item);
      while (item.op == SHEAF_OP_GEMM && !full() && random_.one_in(3)) offer(link(item.output()));
    }
    return std::move(program_);
  }

  Program chains() && {
    const std::vector<View> blocks = disjoint_blocks(recipe_.items / 8 + 1);
    while (!full()) {
      const View& block = blocks[random_.between(0, std::ssize(blocks) - 1)];
      for (std::int64_t run = random_.between(1, 4); run > 0 && !full(); --run) offer(link(block));
    }
    return std::move(program_);
  }

 private:
  [[nodiscard]] bool full() const { return std::ssize(program_.items) >= recipe_.items; }

  void offer(const Item& item) {
    if (!recipe_.allows(signature_of(item).op, state_[item.output().array].type) || !is_legal(item)) return;
    const std::vector<Outcome> outcomes = evaluate(item, state_);
    if (std::ranges::any_of(outcomes, [](const Outcome& outcome) { return outcome.magnitude >= exact_limit; })) return;
    store(item, outcomes, state_);
    program_.items.push_back(item);
  }

  std::int64_t side() { return random_.one_in(12) ? random_.between(0, 1) : random_.between(1, recipe_.max_side); }
  std::int64_t length() { return side() * random_.between(1, recipe_.max_side / 2 + 1); }

  /// What one of the last few items wrote.
  const View& recent_output() {
    const std::int64_t count = std::ssize(program_.items);
    return program_.items[random_.between(std::max<std::int64_t>(count - 8, 0), count - 1)].output();
  }

  /// Moves a view anywhere in the array, or to where it touches, or just misses, a recent output.
  View place(View view, std::size_t array) {
    const std::int64_t last = recipe_.array_length - view.extent();
    std::int64_t start = random_.between(0, last);
    if (!program_.items.empty() && random_.one_in(6)) {
      const View& near = recent_output();
      start = near.lowest() + random_.one_of({std::int64_t{0}, near.extent(), -view.extent()}) + random_.between(-1, 1);
    }
    view.array = array;
    view.offset += std::clamp<std::int64_t>(start, 0, last) - view.lowest();
    return view;
  }

  View shape(std::int64_t rows, std::int64_t cols) {
    Form form = random_.form();
    form.column_major = form.column_major || cols == 1;  // keeps a long vector inside the array
    return lay_out(rows, cols, form);
  }

  View output(std::size_t array, std::int64_t rows, std::int64_t cols) { return place(shape(rows, cols), array); }

  View input(std::size_t array, std::int64_t rows, std::int64_t cols) {
    View view = shape(rows, cols);
    if (random_.one_in(10)) view.row_stride = random_.between(-1, 1);  // rows that repeat or overlap
    if (random_.one_in(10)) view.col_stride = random_.between(-1, 1);
    return place(view, random_.one_in(3) ? array : array + read_only);
  }

  /// Mostly `usual`, else 0, another number, or an element of either type.
  Coefficient coefficient(double usual) {
    if (random_.one_in(2)) return {usual};
    if (!random_.one_in(3)) return {random_.one_in(5) ? 0 : random_.value(recipe_.values)};
    if (!program_.items.empty() && random_.one_in(2)) {
      const View& written = recent_output();
      if (written.extent() != 0) return {.element = View{.array = written.array, .offset = written.offset}};
    }
    return {.element = place(View{}, random_.between(0, 3))};
  }

  Item gemm(const View& c, double usual_beta) {
    const std::int64_t k = side();
    return {SHEAF_OP_GEMM,
            {input(c.array, c.rows, k), input(c.array, k, c.cols), c},
            {coefficient(1), coefficient(usual_beta)}};
  }

  /// A gemm that adds into `c`, mostly from packed blocks that nothing writes.
  Item link(const View& c) {
    if (random_.one_in(40)) return gemm(c, 1);
    const std::int64_t k = side();
    const View a = place(lay_out(c.rows, k, {.column_major = random_.one_in(8)}), c.array + read_only);
    const View b = place(lay_out(k, c.cols, {.column_major = random_.one_in(8)}), c.array + read_only);
    const double alpha = random_.one_in(4) ? random_.value(recipe_.values) : 1;
    const double beta = random_.one_in(6) ? random_.one_of({0.0, random_.value(recipe_.values)}) : 1;
    return {SHEAF_OP_GEMM, {a, b, c}, {{alpha}, {beta}}};
  }

  Item any_item(std::size_t array) {
    const std::uint32_t op = random_.one_of({SHEAF_OP_GEMM, SHEAF_OP_GEMM, SHEAF_OP_GEMM, SHEAF_OP_DOT, SHEAF_OP_AXPY,
                                             SHEAF_OP_AXPY, SHEAF_OP_SCALE, SHEAF_OP_FILL, SHEAF_OP_COPY});
    if (op == SHEAF_OP_DOT) {
      const std::int64_t count = length();
      return {op, {input(array, count, 1), input(array, count, 1), output(array, 1, 1)}, {}};
    }
    const std::int64_t cols = side();
    const View out =
        op == SHEAF_OP_GEMM || random_.one_in(2) ? output(array, side(), cols) : output(array, length(), 1);
    if (op == SHEAF_OP_GEMM) return gemm(out, random_.one_of({0, 1}));
    if (op == SHEAF_OP_SCALE || op == SHEAF_OP_FILL) return {op, {out}, {coefficient(-2)}};
    const View in = random_.one_in(10) ? out : input(array, out.rows, out.cols);
    if (op == SHEAF_OP_AXPY) return {op, {in, out}, {coefficient(1)}};
    return {op, {in, out}, {}};
  }

  /// Packed blocks, one after another, until there are `count` or an array is full.
  std::vector<View> disjoint_blocks(int count) {
    std::vector<View> blocks;
    std::array<std::int64_t, 2> used{};
    while (std::ssize(blocks) < count) {
      const std::int64_t rows = side();
      View block = lay_out(rows, side(), {.column_major = random_.one_in(8)});
      block.array = random_.between(0, 1);
      if (!recipe_.allows("gemm", state_[block.array].type)) block.array = 1 - block.array;
      block.offset = std::exchange(used.at(block.array), used.at(block.array) + block.extent());
      if (used.at(block.array) > recipe_.array_length) break;
      blocks.push_back(block);
    }
    return blocks;
  }

  Recipe recipe_;
  Random random_;
  Program program_;
  Arrays state_;
};

}  // namespace

Program random_mix(const Recipe& recipe) { return Generator(recipe).mix(); }

Program random_chains(const Recipe& recipe) { return Generator(recipe).chains(); }

}  // namespace sheaf::check
