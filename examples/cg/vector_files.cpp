#include "cg/vector_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <sstream>
#include <system_error>

#include "reading/reader.hpp"

namespace cg {
namespace {

sheaf::Array read_array(const sheaf::Backend& backend, reading::Reader& file) try {
  std::stringstream whole;
  for (std::string_view piece; !(piece = file.peek(1U << 16U)).empty(); file.skip(piece.size())) whole << piece;
  return sheaf::read_npy(backend, whole);
} catch (const sheaf::Error& error) {
  file.fail(error.what());
}

ShapedVector read_npy_vector(const sheaf::Backend& backend, reading::Reader& file, std::int64_t size) {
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

}  // namespace

ShapedVector read_right_hand_side(const sheaf::Backend& backend, const std::string& path, std::int64_t size) {
  constexpr std::string_view npy_magic = "\x93NUMPY";
  reading::Reader file(path);
  ShapedVector b = file.peek(npy_magic.size()) == npy_magic ? read_npy_vector(backend, file, size)
                                                            : sparse::read_matrix_market_vector(file, size);
  const auto bad = std::ranges::find_if(b.values, [](double value) { return !std::isfinite(value); });
  if (bad == b.values.end()) return b;
  file.fail(fmt::format("the right-hand side holds {} in row {}", *bad, bad - b.values.begin() + 1));
}

void require_writable(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::status(path, unknown);
  const std::filesystem::path file_or_folder = exists(status) ? path : path.parent_path() / ".";
  if (!is_directory(status) && access(file_or_folder.c_str(), W_OK) == 0) return;
  throw fmt::system_error(is_directory(status) ? EISDIR : errno, "cannot write \"{}\"", path.string());
}

void write_solution(const sheaf::Backend& backend, const ShapedVector& x, const std::string& path) {
  const sheaf::ShapeInfo shape = backend.shapes().get(sheaf::DataType::f64, sheaf::Layout::row_major, x.extents);
  sheaf::write_npy(sheaf::Array(backend.upload(x.values), shape), path);
}

}  // namespace cg
