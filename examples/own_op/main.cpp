// A program's own op, softmax, in a batch with Sheaf's.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sheaf/sheaf.hpp>
#include <stdexcept>
#include <vector>

namespace {

void softmax(const sheaf::HostItem& item) {
  const sheaf::HostView<float> x = item.output<float>("x");
  if (std::ranges::any_of(x, [](float value) { return std::isnan(value); })) throw std::domain_error("x holds a NaN");
  const double largest = *std::ranges::max_element(x);
  const double temperature = item.real("temperature");
  float sum = 0;
  for (float& value : x) sum += value = static_cast<float>(std::exp((value - largest) / temperature));
  for (float& value : x) value /= sum;
}

void check_softmax(const sheaf::HostOutline& item) {
  if (item.size("x") == 0) throw std::invalid_argument("x is empty");
}

}  // namespace

int main() {
  const sheaf::HostOp op = sheaf::register_op({.name = "example.softmax",
                                               .operands = {sheaf::writes<float>("x")},
                                               .reals = {"temperature"},
                                               .check = check_softmax},
                                              softmax);

  const sheaf::Backend backend = sheaf::load_backend({}, {.needs = {.host_ops = true}});
  const sheaf::DataBuffer rows = backend.upload(std::vector<float>{1, 2, 3, 4, NAN, 6});

  sheaf::Batch batch;
  batch.add(sheaf::Scale{.x = rows.vector(6), .alpha = 2});
  batch.add(op, {.operands = {rows.vector(3, 0)}, .reals = {2}});  // both wait for the Scale,
  batch.add(op, {.operands = {rows.vector(3, 3)}, .reals = {2}});  // and then run side by side
  const std::vector<sheaf::ItemFailure> failures = backend.executor().submit(batch).report();

  std::printf("%.2f %.2f %.2f\n", rows.get<double>(0), rows.get<double>(1), rows.get<double>(2));
  for (const sheaf::ItemFailure& failure : failures) {
    std::printf("item %zu (%s): %s\n", failure.item, failure.op.c_str(), failure.message.c_str());
  }
}
