#include "cg/vector_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace cg {
namespace {

sheaf::Array read_array(const sheaf::Backend& backend, sheaf::text::Reader& file) try {
  std::stringstream whole;
  for (std::string_view piece; !(piece = file.peek(1U << 16U)).empty(); file.skip(piece.size())) whole << piece;
  return sheaf::read_npy(backend, whole);
} catch (const sheaf::Error& error) {
  file.fail(error.what());
}

ShapedVector read_npy_vector(const sheaf::Backend& backend, sheaf::text::Reader& file, std::int64_t size) {
  const sheaf::Array array = read_array(backend, file);
  const sheaf::ShapeInfo& shape = array.shape();
  const auto refuse = [&](const std::string& cause) { file.fail("the right-hand side " + cause); };
  if (sheaf::is_complex(shape.type())) refuse(fmt::format("is {}, but must be real", sheaf::name_of(shape.type())));
  if (std::ranges::count(shape.extents(), 1) + 1 < shape.rank()) {
    refuse(fmt::format("is {}, but must be one vector of length {}", fmt::join(shape.extents(), " x "), size));
  }
  if (shape.length() != size) refuse(fmt::format("has length {}, but the matrix has {} rows", shape.length(), size));
  return {array.packed().buffer().to_vector<double>(), shape.descriptor().extents};
}

ShapedVector read_matrix_market_vector(sheaf::text::Reader& file, std::int64_t size) {
  const auto [rows, cols, is_complex, entries] = sheaf::read_matrix_market(file, {.real = true, .finite = true});
  if ((rows != size || cols != 1) && (rows != 1 || cols != size))
    file.fail(fmt::format("the matrix is {} x {}, but must be one vector of length {}", rows, cols, size));
  std::vector<double> values(size);
  for (std::size_t i = 0; i < entries.values.size(); ++i)
    values[entries.rows[i] + entries.cols[i]] += entries.values[i];
  return {std::move(values), {rows, cols}};
}

}  // namespace

ShapedVector read_right_hand_side(const sheaf::Backend& backend, const std::string& path, std::int64_t size) {
  constexpr std::string_view npy_magic = "\x93NUMPY";
  sheaf::text::Reader file(path);
  ShapedVector b = file.peek(npy_magic.size()) == npy_magic ? read_npy_vector(backend, file, size)
                                                            : read_matrix_market_vector(file, size);
  const auto bad = std::ranges::find_if(b.values, [](double value) { return !std::isfinite(value); });
  if (bad == b.values.end()) return b;
  file.fail(fmt::format("the right-hand side holds {} in row {}", *bad, bad - b.values.begin() + 1));
}

void write_solution(const sheaf::Backend& backend, const ShapedVector& x, const std::string& path) {
  const sheaf::ShapeInfo shape = backend.shapes().get(sheaf::DataType::f64, sheaf::Layout::row_major, x.extents);
  sheaf::write_npy(sheaf::Array(backend.upload(x.values), shape), path);
}

}  // namespace cg
