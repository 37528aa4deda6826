// Divide, Multiply, Negate and SquareRoot, on single elements.
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::cpu {
namespace {

struct ScalarRecord : Record {
  plugin::ScalarOp given;
  std::uint32_t op;

  void move(Mover& to) { to(given.x, given.y, given.result); }
};

template <class T>
void run_scalar_op(Record& base, const Context& /*context*/) {
  const auto& record = static_cast<ScalarRecord&>(base);
  const auto& [x, y, result] = record.given;
  *plugin::host_pointer<T>(result) =
      plugin::scalar_result(record.op, plugin::host_value<T>(x), plugin::host_value<T>(y));
}

void encode_scalar_op(const plugin::Item& item, Recorder& recorder) {
  auto& record =
      recorder.add<ScalarRecord>(visit_type<f32_f64>(item.type(), []<class T>(T) { return &run_scalar_op<T>; }));
  record.given = plugin::scalar_op_of(item);
  record.op = item.op();
  recorder.add_cost(cost::of_item);
}

constexpr Encoders scalar_op_encoders = for_all_instruction_sets(encode_scalar_op);
const Registration divide_op(SHEAF_OP_DIVIDE, f32_f64, scalar_op_encoders);
const Registration multiply_op(SHEAF_OP_MULTIPLY, f32_f64, scalar_op_encoders);
const Registration negate_op(SHEAF_OP_NEGATE, f32_f64, scalar_op_encoders);
const Registration square_root_op(SHEAF_OP_SQUARE_ROOT, f32_f64, scalar_op_encoders);

}  // namespace
}  // namespace sheaf::cpu
