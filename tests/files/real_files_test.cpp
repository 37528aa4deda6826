// Files that NumPy, ND4J and others wrote, against the values in their manifests.
#include <cmath>
#include <complex>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>

#include "samples.hpp"

namespace sheaf::test::files {
namespace {

using Json = nlohmann::json;
using Complex = std::complex<double>;

/// Calls `check(path, entry)` for each entry in the list `key` of a folder's manifest.
void for_each_file(const std::string& name, const char* key, const auto& check) {
  const char* data = std::getenv("SHEAF_TEST_DATA");
  if (data == nullptr || *data == '\0') {
    MESSAGE("skipped: SHEAF_TEST_DATA does not name a folder of real files");
    return;
  }
  const std::string folder = std::string(data) + "/" + name + "/";
  const Json entries = Json::parse(read_file(folder + "manifest.json")).at(key);
  REQUIRE(!entries.empty());
  for (const Json& entry : entries) {
    const std::string path = folder + entry.at("file").get<std::string>();
    CAPTURE(path);
    check(path, entry);
  }
}

Complex number_of(const Json& value) {
  if (value.is_array()) return {value[0].get<double>(), value[1].get<double>()};
  if (value.is_string()) return std::stod(value.get<std::string>());
  return value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>();
}

bool within(Complex got, Complex expected, double tolerance) {
  return got == expected || std::abs(got - expected) <= tolerance ||
         (std::isnan(got.real()) && std::isnan(expected.real()));
}

void check_values(const Array& array, const Json& entry, const char* first_key) {
  CHECK(extents_of(array) == entry.at("shape").get<Longs>());
  const std::vector<Complex> values = values_of<Complex>(array);
  const Json& first = entry.at(first_key);
  for (std::size_t i = 0; i < first.size(); ++i) CHECK(within(values.at(i), number_of(first[i]), 0));
  if (entry.contains("last_value_row_major")) CHECK(within(values.back(), number_of(entry["last_value_row_major"]), 0));
  Complex sum = 0;
  double magnitude = 0;
  for (const Complex value : values) {
    sum += value;
    magnitude += std::abs(value);
  }
  CHECK(within(sum, number_of(entry.at("sum")), 1e-12 * magnitude));
}

TEST_CASE("each real .npy file gives its values, or is refused by name" * doctest::test_suite("real files")) {
  for_each_file("npy", "files", [](const std::string& path, const Json& entry) {
    const std::string descr = entry.at("dtype");
    if (entry.at("sum").is_null()) {
      const std::map<char, std::string> kinds{{'O', "object"}, {'U', "string"}};
      const std::string kind = descr.starts_with("structured") ? "structured" : kinds.at(descr[1]);
      return check_error(ErrorCode::unsupported, {kind + " array"}, [&] { (void)read_npy(backend(), path); });
    }
    const Array array = read_npy(backend(), path);
    CHECK(npy_bytes(array).find(descr.substr(1) + "'") == 22);
    CHECK(ArrayFile(backend(), path).version() == entry.at("version").get<std::string>());
    check_values(array, entry, "first_values_c_order");
    if (!is_complex(array.shape().type())) check_values(nd4j_of(nd4j_bytes(array)), entry, "first_values_c_order");
  });
}

TEST_CASE("each real ND4J file gives its values, also as a .npy" * doctest::test_suite("real files")) {
  const std::map<std::string, DataType> types{
      {"HALF", DataType::f16}, {"FLOAT", DataType::f32}, {"DOUBLE", DataType::f64}};
  for_each_file("nd4j", "arrays", [&](const std::string& path, const Json& entry) {
    const Array array = read_nd4j(backend(), path);
    CHECK(array.shape().type() == types.at(entry.at("dtype")));
    CHECK(array.shape().descriptor().strides == entry.at("strides").get<Longs>());
    CHECK(ArrayFile(backend(), path).version() == entry.at("era").get<std::string>());
    check_values(array, entry, "first_values_row_major");
    check_values(npy_of(npy_bytes(array)), entry, "first_values_row_major");
  });
}

}  // namespace
}  // namespace sheaf::test::files
