// Divide, Multiply, Negate and SquareRoot, on single elements.
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::cpu {
namespace {

template <class T>
struct ScalarRecord : Record {
  sheaf_real x;
  sheaf_real y;
  T* result;
  std::uint32_t op;
};

template <class T>
void run_scalar_op(Record& base, const Context& /*context*/) {
  const auto& record = static_cast<ScalarRecord<T>&>(base);
  *record.result = plugin::scalar_result(record.op, plugin::host_value<T>(record.x), plugin::host_value<T>(record.y));
}

template <class T>
void add_scalar_op(const plugin::Item& item, Recorder& recorder) {
  auto& record = recorder.add<ScalarRecord<T>>(run_scalar_op<T>);
  record.x = item.reals().front();
  record.y = item.reals().back();
  record.result = plugin::host_pointer<T>(item.operands()[0].address);
  record.op = item.op();
  recorder.add_cost(cost::of_item);
}

void encode_scalar_op(const plugin::Item& item, Recorder& recorder) {
  item.type() == DataType::f32 ? add_scalar_op<float>(item, recorder) : add_scalar_op<double>(item, recorder);
}

}  // namespace

const Encoders scalar_op_encoders{encode_scalar_op, encode_scalar_op, encode_scalar_op};

}  // namespace sheaf::cpu
