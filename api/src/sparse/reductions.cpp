// Numbers from a whole matrix. A block's own term does not depend on its rank, and the terms add in no order.
#include <cmath>
#include <complex>

#include "sparse/exact_sum.hpp"
#include "sparse/matrix.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

/// The type decides, and not the value, so that rounding cannot make a call fail.
void require_result_type(std::string_view call, const Frame& frame, bool as_complex) {
  if (as_complex || !is_complex(frame.type)) return;
  fail(ErrorCode::invalid_argument,
       "{0}: the matrix is {1}, so a real result would lose its imaginary part; use {0}<std::complex<double>>", call,
       name_of(frame.type));
}

RealOrComplex sum_over_grid(const Frame& frame, const DataBuffer& terms) {
  ExactSum real;
  ExactSum imaginary;
  for (const std::complex<double> term : terms.to_vector<std::complex<double>>()) {
    real.add(term.real());
    imaginary.add(term.imag());
  }
  return {real.total(*frame.grid), is_complex(frame.type) ? imaginary.total(*frame.grid) : 0};
}

double largest_over_grid(const Frame& frame, std::span<const double> magnitudes) {
  double largest = 0;
  for (const double magnitude : magnitudes) {
    if (std::isnan(magnitude) || magnitude > largest) largest = magnitude;
  }
  return frame.grid->largest(largest);
}

/// The sum of the absolute values in each row of each block.
std::vector<double> block_row_sums(const Piece& piece) {
  const bool complex = is_complex(piece.frame.type);
  std::vector<double> sums;
  read_on_host(piece, [&](const HostBlock& block) {
    const std::span values = block.values;
    for (std::int64_t i = 0; i < block.rows; ++i) {
      double& sum = sums.emplace_back();
      for (std::int64_t at = i * block.cols; at < (i + 1) * block.cols; ++at)
        sum += complex ? std::hypot(values[2 * at], values[2 * at + 1]) : std::abs(values[at]);
    }
  });
  return sums;
}

/// Those sums add up along the rows as integers of two digits, in units of 2^-64 of the largest.
double largest_row_sum(const Piece& piece) {
  const Frame& frame = piece.frame;
  const std::vector<double> terms = block_row_sums(piece);
  const double largest = largest_over_grid(frame, terms);
  if (largest == 0 || !std::isfinite(largest)) return largest;

  const int unit = std::ilogb(largest) + 1 - 32;
  Room(frame).require(0, 2 * static_cast<double>(frame.rows->length()));
  std::vector<std::uint64_t> sums(2 * frame.rows->length());
  auto term = terms.begin();
  piece.pattern->for_each([&](std::uint32_t block_row, std::uint32_t, std::uint32_t) {
    for (std::int64_t row = frame.rows->start(block_row); row < frame.rows->start(block_row + 1); ++row) {
      double high = 0;
      const double low = std::modf(std::ldexp(*term++, -unit), &high);
      sums[2 * row] += static_cast<std::uint64_t>(high);
      sums[2 * row + 1] += static_cast<std::uint64_t>(std::ceil(low * 0x1p32));
    }
  });
  frame.grid->sum(sums);
  long double most = 0;
  for (std::size_t i = 0; i < sums.size(); i += 2)
    most = std::max(most, static_cast<long double>(sums[i]) + static_cast<long double>(sums[i + 1]) * 0x1p-32L);
  return static_cast<double>(std::ldexp(most, unit));
}

}  // namespace
}  // namespace detail::sparse

namespace sparse = detail::sparse;

std::int64_t BlockSparse::block_count() const {
  detail::GridState& grid = sparse::grid_of({this});
  return grid.together(
      [&] { return static_cast<std::int64_t>(grid.total(sparse::enter("block_count", *this).size())); });
}

double BlockSparse::filling() const {
  detail::GridState& grid = sparse::grid_of({this});
  return grid.together([&] {
    const sparse::Piece& piece = sparse::enter("filling", *this);
    std::uint64_t stored = 0;
    piece.pattern->for_each(
        [&](std::uint32_t row, std::uint32_t col, std::uint32_t) { stored += piece.frame.elements_of(row, col); });
    const double all = static_cast<double>(rows()) * static_cast<double>(cols());
    return static_cast<double>(grid.total(stored)) / std::max(all, 1.0);
  });
}

RealOrComplex BlockSparse::diagonal_sum(bool as_complex) const {
  return sparse::grid_of({this}).together([&] {
    const sparse::Piece& piece = sparse::enter("trace", *this);
    sparse::require_result_type("trace", piece.frame, as_complex);
    piece.frame.require_diagonal("trace");
    const Matrices diagonals = sparse::diagonals_of(piece);
    std::vector<std::int64_t> sizes(diagonals.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = diagonals[i].rows();
    const Matrices terms = piece.frame.backend().matrices(piece.frame.type, {.rows = sizes});
    sparse::run(piece.frame, each::Copy{.from = diagonals, .to = terms});
    return sparse::sum_over_grid(piece.frame, terms.buffer());
  });
}

RealOrComplex BlockSparse::product_sum(const BlockSparse& other, bool conjugates, bool as_complex) const {
  const std::string_view call = conjugates ? "inner" : "dot";
  return sparse::grid_of({this, &other}).together([&] {
    const sparse::Piece& y = sparse::piece_of(other);
    sparse::require_alike(call, sparse::piece_of(*this).frame, "this matrix", y.frame, "the other");
    const sparse::Piece& x = sparse::enter(call, *this, other.state_->serial);
    sparse::require_result_type(call, x.frame, as_complex);
    sparse::require_equal(call, *x.frame.rows, "the rows of this matrix", *y.frame.rows, "the rows of the other");
    sparse::require_equal(call, *x.frame.cols, "the columns of this matrix", *y.frame.cols, "the columns of the other");

    sparse::Numbers in_x;
    sparse::Numbers in_y;
    x.pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
      const std::optional<std::uint32_t> partner = y.pattern->find(row, col);
      if (!partner) return;
      in_x.push_back(number);
      in_y.push_back(*partner);
    });
    const Matrices terms = x.frame.backend().matrices(x.frame.type, {.rows = 1, .count = std::ssize(in_x)});
    const Matrices left = sparse::conjugated_if(conjugates, x).blocks;
    sparse::run(x.frame, each::Dot{.x = left.select(in_x), .y = y.blocks.select(in_y), .result = terms});
    return sparse::sum_over_grid(x.frame, terms.buffer());
  });
}

// The norms are scaled by a power of two, so that no square overflows and none that matters underflows.
double BlockSparse::frobenius_norm() const {
  return sparse::grid_of({this}).together([&] {
    const sparse::Piece& piece = sparse::enter("frobenius_norm", *this);
    const std::vector<double> norms = sparse::norms_of(piece);
    const double largest = sparse::largest_over_grid(piece.frame, norms);
    if (largest == 0 || !std::isfinite(largest)) return largest;
    const int exponent = std::ilogb(largest);
    sparse::ExactSum squares;
    for (const double norm : norms) {
      const double scaled = std::ldexp(norm, -exponent);
      squares.add(scaled * scaled);
    }
    return std::ldexp(std::sqrt(squares.total(*piece.frame.grid)), exponent);
  });
}

double BlockSparse::gershgorin_norm() const {
  return sparse::grid_of({this}).together(
      [&] { return sparse::largest_row_sum(sparse::enter("gershgorin_norm", *this)); });
}

}  // namespace sheaf
