#include "sparse/partition.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <random>
#include <utility>

#include "sets/integer_arrays.hpp"
#include "sets/members.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

/// Gives each block to the bin that is lightest so far, by size. Neighbours go to different bins, which spreads a band
/// over all of them. Each few are shuffled first, so that no period in a matrix lines up with the bins.
std::vector<int> deal(std::span<const std::int32_t> sizes, int bins, unsigned seed) {
  if (bins == 1) return {};
  std::vector<std::uint32_t> order(sizes.size());
  std::minstd_rand random(seed);  // Unlike std::shuffle, it is the same in every library.
  const std::size_t few = std::size_t{2} * bins;
  for (std::uint32_t block = 0; block < order.size(); ++block) {
    order[block] = block;
    std::swap(order[block], order[block - random() % (block % few + 1)]);
  }

  using Bin = std::pair<std::int64_t, int>;
  std::priority_queue<Bin, std::vector<Bin>, std::greater<>> lightest;
  for (int bin = 0; bin < bins; ++bin) lightest.emplace(0, bin);
  std::vector<int> owners(sizes.size());
  for (const std::uint32_t block : order) {
    const auto [weight, bin] = lightest.top();
    lightest.pop();
    lightest.emplace(weight + sizes[block], bin);
    owners[block] = bin;
  }
  return owners;
}

}  // namespace

std::vector<std::int64_t> numbers_of(const Integers& array, std::string_view name) {
  if (!integer_types.has(array.type())) fail(ErrorCode::invalid_argument, "{} must be integers, not bool", name);
  std::vector<std::int64_t> numbers(array.size());
  visit_integers(array, [&](auto entries) {
    std::ranges::transform(entries, numbers.begin(), [](auto x) { return static_cast<std::int64_t>(+x.value); });
  });
  return numbers;
}

Partition::Partition(const Integers& sizes, std::string_view name, const GridState& grid) {
  if (sizes.size() > max_members)
    fail(ErrorCode::out_of_range, "{} has {} blocks; the limit is {}", name, sizes.size(), max_members);
  sizes_.reserve(sizes.size());
  starts_.reserve(sizes.size() + 1);
  for (const std::int64_t size : numbers_of(sizes, name)) {
    if (size < 0 || size > INT32_MAX) {
      fail(ErrorCode::invalid_argument, "{}[{}] is {}, but a block's size is from 0 to {}", name, sizes_.size(), size,
           INT32_MAX);
    }
    sizes_.push_back(static_cast<std::int32_t>(size));
    starts_.push_back(starts_.back() + size);
  }
  grid_rows_ = deal(sizes_, grid.rows(), 1);
  grid_cols_ = deal(sizes_, grid.cols(), 2);
}

std::uint32_t Partition::block_of(std::int64_t index, std::uint32_t guess) const {
  if (starts_[guess] <= index && index < starts_[guess + 1]) return guess;
  return static_cast<std::uint32_t>(std::ranges::upper_bound(starts_, index) - starts_.begin() - 1);
}

void require_equal(std::string_view call, const Partition& x, std::string_view x_name, const Partition& y,
                   std::string_view y_name) {
  if (&x == &y) return;
  if (x.count() != y.count()) {
    fail(ErrorCode::invalid_argument, "{}: {} have {} blocks but {} have {}; their block sizes must be equal", call,
         x_name, x.count(), y_name, y.count());
  }
  for (std::uint32_t block = 0; block < x.count(); ++block) {
    if (x.size(block) == y.size(block)) continue;
    fail(ErrorCode::invalid_argument, "{}: block {} has size {} in {} but {} in {}; their block sizes must be equal",
         call, block, x.size(block), x_name, y.size(block), y_name);
  }
}

void Frame::require_block(std::int64_t row, std::int64_t col) const {
  if (row >= 0 && row < rows->count() && col >= 0 && col < cols->count()) return;
  fail(ErrorCode::out_of_range, "there is no block ({}, {}) among {} x {} blocks, counted from 0", row, col,
       rows->count(), cols->count());
}

void Frame::require_diagonal(std::string_view call) const {
  require_equal(call, *rows, "the rows", *cols, "the columns");
}

void Frame::require_coefficient(std::string_view call, std::string_view name, RealOrComplex coefficient) const {
  if (is_complex(type) || coefficient.imag() == 0) return;
  fail(ErrorCode::invalid_argument, "{}: {} has an imaginary part of {}, but the matrix is {}, which is real", call,
       name, coefficient.imag(), name_of(type));
}

Frame make_frame(std::string_view call, const Grid& grid, DataType type, const BlockSizes& sizes) {
  Frame frame{Access::state(grid), type, nullptr, nullptr};
  if (!f32_f64.has(type) && !is_complex(type)) {
    fail(ErrorCode::unsupported, "{}: a BlockSparse holds f32, f64, complex64 or complex128, not {}", call,
         name_of(type));
  }
  frame.rows = std::make_shared<const Partition>(sizes.row_blocks, "row_blocks", *frame.grid);
  frame.cols = std::make_shared<const Partition>(sizes.col_blocks, "col_blocks", *frame.grid);
  const auto hash_of = [](std::span<const std::int32_t> all) { return boost::hash_range(all.begin(), all.end()); };
  frame.grid->require_same(call, type, hash_of(frame.rows->sizes()), hash_of(frame.cols->sizes()));
  if (std::ranges::equal(frame.rows->sizes(), frame.cols->sizes())) frame.cols = frame.rows;
  return frame;
}

std::vector<std::uint32_t> cut_evenly(std::span<const std::uint64_t> weights, std::size_t parts) {
  const std::uint64_t share = std::accumulate(weights.begin(), weights.end(), std::uint64_t{0}) / parts + 1;
  std::vector<std::uint32_t> cuts{0};
  std::uint64_t before = 0;
  std::uint64_t next = share;
  for (std::uint32_t i = 0; i < weights.size(); before += weights[i++]) {
    if (before < next) continue;
    cuts.push_back(i);
    next = (before / share + 1) * share;
  }
  cuts.push_back(static_cast<std::uint32_t>(weights.size()));
  return cuts;
}

}  // namespace detail::sparse

std::vector<std::int32_t> repeat_blocks(const std::vector<std::int64_t>& sizes, std::int64_t length) {
  using detail::fail;
  if (sizes.empty()) fail(ErrorCode::invalid_argument, "there are no block sizes; give at least one, as in 13,5,5");
  if (length < 0) fail(ErrorCode::invalid_argument, "the length {} must not be negative", length);
  std::vector<std::int32_t> round;
  std::int64_t covered = 0;
  for (const std::int64_t size : sizes) {
    const std::int64_t cut = std::min(size, length - covered);
    if (size < 1 || cut > INT32_MAX)
      fail(ErrorCode::invalid_argument, "the block size {} must be from 1 to {}", size, INT32_MAX);
    if (cut > 0) round.push_back(static_cast<std::int32_t>(cut));
    covered += cut;
  }
  if (length == 0) return {};
  if (length / covered > detail::max_members / std::ssize(round)) {
    fail(ErrorCode::out_of_range, "{} rows or columns take more than {} blocks of these sizes", length,
         detail::max_members);
  }
  std::vector<std::int32_t> blocks;
  for (std::int64_t left = length; left > 0; left -= blocks.back())
    blocks.push_back(static_cast<std::int32_t>(std::min<std::int64_t>(round[blocks.size() % round.size()], left)));
  return blocks;
}

}  // namespace sheaf
