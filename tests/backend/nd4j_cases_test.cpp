// The results that ND4J's own code gave, from nd4j/cases.json in the folder SHEAF_TEST_DATA.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "checks.hpp"
#include "sheaf/plugin/helpers/nd4j/rules.hpp"

namespace sheaf::test {
namespace {

using Json = nlohmann::json;

/// A case's arrays, and what each should hold after its calls.
class RecordedCase {
 public:
  RecordedCase(const Json& recorded, DataType type) {
    for (const auto& [name, array] : recorded.at("arrays").items()) {
      const Json& shape = array.at("shape");
      const std::int64_t width = shape.back();
      const std::int64_t rows = shape.size() == 2 ? shape.front().get<std::int64_t>() : 1;
      const Doubles values = array.contains("fill") ? Doubles(rows * width, array.at("fill").get<double>())
                                                    : array.at("values").get<Doubles>();
      arrays_[name] = {buffer_of(type, values), width, values};
    }
    for (const Json& change : recorded.value("all_changes", Json::array())) expect(change);
    const Json expected = recorded.value("expected", Json::object());
    for (const auto& [name, values] : expected.items()) values.get_to(arrays_.at(name).expected);
    for (const Json& call : recorded.at("calls")) batch_.add(aggregate_of(call));
  }

  void check(double tolerance) const {
    backend().executor().run(batch_);
    for (const auto& [name, array] : arrays_) {
      const auto near = [&](double x, double y) { return std::abs(x - y) <= tolerance; };
      const std::string wrong = std::ranges::equal(array.buffer.to_vector<double>(), array.expected, near) ? "" : name;
      CHECK_MESSAGE(wrong.empty(), wrong, " differs");
    }
  }

 private:
  struct Table {
    DataBuffer buffer;
    std::int64_t width;
    Doubles expected;
  };

  void expect(const Json& change) {
    Table& array = arrays_.at(change.at("array"));
    const double value = change.at("value");
    if (change.at("rows").is_null()) std::ranges::fill(array.expected, value);
    for (const Json& row : change.at("rows")) {
      std::fill_n(array.expected.begin() + row.get<std::int64_t>() * array.width, array.width, value);
    }
  }

  [[nodiscard]] DataBuffer buffer_for(const Json& argument) const {
    if (argument.is_null()) return {};
    if (argument.is_string()) return arrays_.at(argument).buffer;
    const Table& array = arrays_.at(argument.at("array"));
    return array.buffer.view({argument.at("row").get<std::int64_t>() * array.width, array.width});
  }

  [[nodiscard]] Aggregate aggregate_of(const Json& call) const {
    Aggregate item{.name = call.at("op")};
    for (const Json& argument : call.at("arguments")) item.arguments.emplace_back(buffer_for(argument));
    call.at("index_args").get_to(item.index_arguments);
    call.at("int_arrays").get_to(item.int_arrays);
    for (const Json& real : call.at("real_args")) item.real_arguments.emplace_back(real.get<double>());
    CHECK(item.op_number() == call.at("op_num").get<int>());
    return item;
  }

  std::map<std::string, Table> arrays_;
  Batch batch_;
};

void check_batch_memory(const Json& by_op) {
  for (const auto& op : by_op.items()) {
    const int third_argument = op.key() == "aggregate_dot" ? 512 * 8 : 0;
    for (const auto& [name, type] :
         {std::pair{"HALF", DataType::f16}, {"FLOAT", DataType::f32}, {"DOUBLE", DataType::f64}}) {
      const Aggregate item{.name = op.key(), .arguments = {backend().zeros(type, 1)}};
      CHECK(item.required_batch_memory() == op.value().at(name).get<int>() + third_argument);
    }
  }
}

/// With a table of zeros, each draw is computed from the generator's state.
void check_generator(const Json& by_seed) {
  const double zero = 0;
  sheaf_operand table{};
  table.address = reinterpret_cast<std::uint64_t>(&zero);
  table.rows = 1;
  table.type = SHEAF_F64;
  for (const auto& seed : by_seed.items()) {
    plugin::nd4j::Draws<double> draws(table, most, std::stoull(seed.key()));
    for (const Json& state : seed.value()) {
      CHECK(draws.next() == static_cast<std::int64_t>(std::stoull(state.get<std::string>()) % (most - 1) + 1));
    }
  }
}

TEST_CASE("the aggregates give the results that were recorded from ND4J" * doctest::test_suite("real files")) {
  const char* data = std::getenv("SHEAF_TEST_DATA");
  if (data == nullptr || *data == '\0') {
    MESSAGE("skipped: SHEAF_TEST_DATA does not name a folder with nd4j/cases.json");
    return;
  }
  const Json cases = Json::parse(std::ifstream(std::string(data) + "/nd4j/cases.json"));
  const auto check_all = [&](const char* group, DataType type, double tolerance) {
    REQUIRE_FALSE(cases.at(group).empty());
    for (const Json& recorded : cases.at(group)) {
      INFO(recorded.at("name").get<std::string>(), " in ", name_of(type));
      RecordedCase(recorded, type).check(tolerance);
    }
  };
  check_all("nd4j_tests", DataType::f32, 1e-8);
  check_all("nd4j_tests", DataType::f64, 1e-8);
  check_all("varied", DataType::f32, 1e-6);
  check_all("varied", DataType::f64, 1e-12);
  check_batch_memory(cases.at("batch_memory_bytes"));
  check_generator(cases.at("lcg"));
}

}  // namespace
}  // namespace sheaf::test
