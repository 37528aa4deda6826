// `sheaf inspect`: what a .npy or ND4J file holds.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "commands.hpp"
#include "sheaf/files.hpp"
#include "sheaf/loader.hpp"

namespace sheaf::tools {
namespace {

using Json = nlohmann::ordered_json;
using Complex = std::complex<double>;

constexpr std::int64_t shown_values = 8;
constexpr std::int64_t piece_length = 1 << 16;

/// JSON has no numbers for NaN and the infinities.
template <class T>
Json json_of(T value) {
  if constexpr (std::same_as<T, Complex>) {
    return Json::array({json_of(value.real()), json_of(value.imag())});
  } else if constexpr (std::same_as<T, double>) {
    if (std::isnan(value)) return "nan";
    return std::isinf(value) ? Json(fmt::to_string(value)) : Json(value);
  } else {
    return value;
  }
}

/// The least and the greatest of the values that are not NaN.
template <class T>
class Range {
 public:
  void add(T value) {
    if (std::isnan(value)) {
      ++nan_count_;
    } else {
      min_ = any_ ? std::min(min_, value) : value;
      max_ = any_ ? std::max(max_, value) : value;
      any_ = true;
    }
  }

  [[nodiscard]] Json json() const {
    return {{"min", any_ ? json_of(min_) : Json()}, {"max", any_ ? json_of(max_) : Json()}, {"nan_count", nan_count_}};
  }

 private:
  bool any_ = false;
  T min_{};
  T max_{};
  std::int64_t nan_count_ = 0;
};

template <>
class Range<Complex> {
 public:
  void add(Complex value) {
    real_.add(value.real());
    imag_.add(value.imag());
  }

  [[nodiscard]] Json json() const { return {{"real", real_.json()}, {"imag", imag_.json()}}; }

 private:
  Range<double> real_;
  Range<double> imag_;
};

/// Where the element that is `place`-th in row-major order lies in the buffer.
std::int64_t index_at(const Array& array, std::int64_t place) {
  std::int64_t index = array.offset();
  for (int axis = array.shape().rank() - 1; axis >= 0; --axis) {
    index += place % array.shape().extents()[axis] * array.shape().strides()[axis];
    place /= array.shape().extents()[axis];
  }
  return index;
}

/// T holds every value of the array's type.
template <class T>
Json values_as(const Array& array) {
  const DataBuffer all = array.packed(array.shape().layout()).buffer();
  Range<T> range;
  for (std::int64_t done = 0; done < all.length(); done += piece_length) {
    for (const T value : all.read<T>({.offset = done, .length = std::min(piece_length, all.length() - done)})) {
      range.add(value);
    }
  }
  Json first = Json::array();
  for (std::int64_t place = 0; place < std::min(shown_values, all.length()); ++place) {
    first.push_back(json_of(array.buffer().get<T>(index_at(array, place))));
  }
  return {{"range", range.json()}, {"first_values", first}};
}

Json values_of(const Array& array) {
  const DataType type = array.shape().type();
  if (type == DataType::boolean) return values_as<bool>(array);
  if (is_complex(type)) return values_as<Complex>(array);
  if (name_of(type).starts_with('i')) return values_as<std::int64_t>(array);
  if (name_of(type).starts_with('u')) return values_as<std::uint64_t>(array);
  return values_as<double>(array);
}

Json report_on(const ArrayFile& file) {
  const ShapeInfo shape = file.array().shape();
  Json report = {{"format", name_of(file.format())},
                 {"version", file.version()},
                 {"compression", file.compression().empty() ? Json() : Json(file.compression())},
                 {"type", name_of(shape.type())},
                 {"shape", shape.descriptor().extents},
                 {"strides", shape.descriptor().strides},
                 {"length", shape.length()},
                 {"stored_length", file.array().buffer().length()}};
  report.update(values_of(file.array()));
  report["more_follows"] = file.more_follows();
  return report;
}

/// With `narrow`, a number has only the digits that tell it from other floats.
std::string value_text(const Json& value, bool narrow) {
  if (value.is_array()) return fmt::format("({}, {})", value_text(value[0], narrow), value_text(value[1], narrow));
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number_float()) return value.dump();
  return narrow ? fmt::to_string(value.get<float>()) : fmt::to_string(value.get<double>());
}

std::string range_text(const Json& range, bool narrow) {
  if (range.contains("real")) {
    return fmt::format("real {}; imaginary {}", range_text(range["real"], narrow), range_text(range["imag"], narrow));
  }
  std::string text = "none";
  if (!range["min"].is_null()) text = value_text(range["min"], narrow) + " to " + value_text(range["max"], narrow);
  if (range["nan_count"] != 0) text += fmt::format(", and {} NaN", range["nan_count"].dump());
  return text;
}

void print_text(const ArrayFile& file, const Json& report) {
  const ShapeInfo shape = file.array().shape();
  const bool narrow = shape.type() != DataType::f64 && shape.type() != DataType::complex128;
  std::vector<std::string> first;
  for (const Json& value : report["first_values"]) first.push_back(value_text(value, narrow));
  if (shape.length() > shown_values) first.emplace_back("...");

  fmt::print("format: {} ({}{})\n", name_of(file.format()), file.format() == FileFormat::nd4j ? "era " : "",
             file.version());
  if (!file.compression().empty()) fmt::print("compression: {}\n", file.compression());
  fmt::print("type: {}\nshape: [{}]\nstrides: [{}]\nlength: {}\n", name_of(shape.type()),
             fmt::join(shape.extents(), ", "), fmt::join(shape.strides(), ", "), shape.length());
  fmt::print("range: {}\nfirst values: [{}]\n", range_text(report["range"], narrow), fmt::join(first, ", "));
  if (const std::int64_t stored = file.array().buffer().length(); stored > shape.length()) {
    fmt::print("note: the file stores {} values, of which this array uses only some\n", stored);
  }
  if (file.more_follows()) fmt::print("note: the file goes on after this array\n");
}

}  // namespace

int run_inspect(const InspectArguments& arguments) {
  const ArrayFile file(load_backend("cpu"), arguments.file);
  const Json report = report_on(file);
  if (arguments.json) {
    fmt::print("{}\n", report.dump(2));
  } else {
    print_text(file, report);
  }
  return EXIT_SUCCESS;
}

}  // namespace sheaf::tools
