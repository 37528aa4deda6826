// Schedules against the dependencies of single elements: each one is kept, and the span is near the critical path.
#include <doctest/doctest.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "schedule_patterns.hpp"

namespace sheaf::test {
namespace {

/// All operands hold aligned doubles.
class TracedBatch {
 public:
  void add(const Operands& reads, const Operands& writes) {
    batch_.add(reads, writes);
    const std::uint32_t item = batch_.size() - 1;
    std::vector<std::uint32_t>& before = predecessors_.emplace_back();
    for_each_element(reads, [&](Element& element) {
      if (element.writer != nobody) before.push_back(element.writer);
      element.readers.push_back(item);
    });
    for_each_element(writes, [&](Element& element) {
      if (element.writer != nobody) before.push_back(element.writer);
      before.insert(before.end(), element.readers.begin(), element.readers.end());
      element = {item, {}};
    });
    std::erase(before, item);
    std::size_t depth = 0;
    for (const std::uint32_t other : before) depth = std::max(depth, depths_[other]);
    depths_.push_back(depth + 1);
  }

  [[nodiscard]] std::size_t ideal() const { return std::ranges::max(depths_); }

  /// Fails if the schedule breaks a dependency.
  [[nodiscard]] std::size_t span() const {
    const Levels levels = levels_of(batch_.schedule());
    const std::vector<Place> places = places_in(levels, batch_.size());
    for (std::size_t item = 0; item < places.size(); ++item) {
      for (const std::uint32_t other : predecessors_[item]) {
        if (!places[other].precedes(places[item])) FAIL("item ", item, " may run before item ", other);
      }
    }
    return span_of(levels);
  }

 private:
  static constexpr std::uint32_t nobody = ~0U;

  struct Element {
    std::uint32_t writer = nobody;
    std::vector<std::uint32_t> readers;  // Since it was written.
  };

  template <class Visit>
  void for_each_element(const Operands& operands, Visit visit) {
    for (const sheaf_operand& operand : operands) {
      for (std::int64_t i = 0; i < operand.rows; ++i) {
        for (std::int64_t j = 0; j < operand.cols; ++j) {
          visit(elements_[operand.address + 8 * (i * operand.row_stride + j * operand.col_stride)]);
        }
      }
    }
  }

  RawBatch batch_;
  std::unordered_map<std::uint64_t, Element> elements_;
  std::vector<std::vector<std::uint32_t>> predecessors_;
  std::vector<std::size_t> depths_;
};

void check_span(const TracedBatch& batch, std::size_t ideal, double factor) {
  CHECK(batch.ideal() == ideal);
  CHECK(batch.span() <= factor * ideal);
}

TEST_CASE("a wavefront runs by anti-diagonals") {
  for (const Sweep sweep : {Sweep::by_rows, Sweep::by_diagonals}) {
    TracedBatch batch;
    add_wavefront(batch, 100, sweep, 1);
    check_span(batch, 197, 1);
  }
}

TEST_CASE("a wavefront with two items for each tile is near its ideal") {
  TracedBatch batch;
  add_wavefront(batch, 100, Sweep::by_rows, 2);
  check_span(batch, 296, 1.34);
}

TEST_CASE("the layers of a pipeline run side by side") {
  TracedBatch batch;
  add_pipeline(batch, 8, 500);
  check_span(batch, 515, 2);
}

TEST_CASE("Gauss-Seidel sweeps follow each other closely") {
  TracedBatch batch;
  add_gauss_seidel(batch, 10, 1000);
  check_span(batch, 2023, 1.34);
}

TEST_CASE("Cholesky by panels is near its ideal in either layout") {
  for (const Sheet a : {Sheet{0, 64, 1}, Sheet{0, 1, 64}}) {
    TracedBatch batch;
    add_panel_cholesky(batch, a, 32);
    check_span(batch, 94, 1.34);
  }
}

TEST_CASE("Cholesky by tiles is near its ideal") {
  TracedBatch batch;
  add_tiled_cholesky(batch, {0, 67}, 32);
  check_span(batch, 94, 1.34);
}

TEST_CASE("shrinking columns of a row-major matrix are eliminated side by side") {
  TracedBatch batch;
  add_elimination(batch, 150);
  check_span(batch, 149, 1.34);
}

TEST_CASE("elements are told from the rows and columns that end beside them") {
  TracedBatch batch;
  add_crout(batch, 60);
  check_span(batch, 60, 1.34);
}

TEST_CASE("all rows and then all columns are two levels") {
  TracedBatch batch;
  add_rows_then_columns(batch, 1000);
  check_span(batch, 2, 1);
}

TEST_CASE("overlapping blocks wait only for those that they meet") {
  TracedBatch batch;
  SUBCASE("small ones") { add_assembly(batch, 10'000, 300, 6, 3); }
  SUBCASE("large ones, anywhere") { add_assembly(batch, 300, 400, 40, 1); }
  CHECK(batch.ideal() < 50);
  CHECK(batch.span() <= 2 * batch.ideal());
}

TEST_CASE("matrices whose elements interleave are independent") {
  TracedBatch batch;
  add_interleaved_gemms(batch, 10'000);
  check_span(batch, 1, 1);
}

TEST_CASE("a stencil on tiles takes a level for each sweep") {
  TracedBatch batch;
  add_stencil(batch, 6, 12);
  check_span(batch, 6, 1);
}

TEST_CASE("random graphs are within twice their critical paths") {
  for (int round = 0; round < 600; ++round) {
    CAPTURE(round);
    Random random(round);
    // The window moves over the blocks. A narrow one makes the graph deep, and a slow one makes long sums.
    const std::int64_t window = random.between(1, 1 << random.between(1, 7));
    const std::int64_t items_per_move = random.between(1, 12);
    const std::int64_t most_reads = random.between(0, 3);
    TracedBatch batch;
    for (std::int64_t item = 0, count = random.between(2, 400); item < count; ++item) {
      const auto draw = [&] { return packed(0, item / items_per_move + random.between(0, window)); };
      Operands reads(random.between(0, most_reads));
      Operands writes(random.one_in(10) ? random.between(0, 2) : 1);
      std::ranges::generate(reads, draw);
      std::ranges::generate(writes, draw);
      batch.add(reads, writes);
    }
    REQUIRE(batch.span() <= 2 * batch.ideal());
  }
}

/// A block, a row or a column, which may be reversed, transposed or broadcast.
sheaf_operand random_view(Random& random, Sheet sheet, std::int64_t side, std::int64_t longest) {
  const auto length = [&] { return random.one_in(4) ? 1 : random.between(1, random.one_in(20) ? side : longest); };
  const std::int64_t rows = length();
  const std::int64_t cols = length();
  sheaf_operand view = sheet.part(random.between(0, side - rows), random.between(0, side - cols), rows, cols);
  const std::uint64_t lowest = view.address;
  if (random.one_in(4)) view.row_stride = -view.row_stride;
  if (random.one_in(4)) view.col_stride = -view.col_stride;
  if (random.one_in(12)) view.row_stride = 0;
  if (random.one_in(2)) {
    std::swap(view.rows, view.cols);
    std::swap(view.row_stride, view.col_stride);
  }
  return placed_at(view, lowest);
}

TEST_CASE("random views of matrices are within twice their critical paths") {
  for (int round = 0; round < 400; ++round) {
    CAPTURE(round);
    Random random(round);
    const std::int64_t side = random.between(8, 60);
    const std::int64_t longest = random.between(1, 8);
    const Sheet sheets[] = {{0, side + random.between(0, 3)}, {1, 1, side}};
    const auto draw = [&] { return random_view(random, sheets[random.between(0, 1)], side, longest); };
    TracedBatch batch;
    for (std::int64_t left = random.between(2, 200); left > 0; --left) {
      Operands reads(random.between(0, 2));
      std::ranges::generate(reads, draw);
      batch.add(reads, {draw()});
    }
    REQUIRE(batch.span() <= 2 * batch.ideal());
  }
}

TEST_CASE("a matrix of more slabs than a box may have keeps its dependencies") {
  constexpr std::int64_t rows = 5000;
  const Sheet a{0, 7};
  Random random(1);
  TracedBatch batch;
  for (int item = 0; item < 6000; ++item) {
    const std::int64_t height = random.between(1, random.one_in(40) ? rows : 3);
    const sheaf_operand column = a.part(random.between(0, rows - height), random.between(0, 6), height, 1);
    batch.add({a.part(random.between(0, rows - 1), random.between(0, 5), 1, 2)}, {column});
  }
  CHECK(batch.span() < 600);
}

}  // namespace
}  // namespace sheaf::test
