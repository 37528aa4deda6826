// The complex factorisations and solves are the SDK's loops. One thread computes an item.
#include "kernels/core/arguments_record.hpp"
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/solvers/reference.hpp"

namespace sheaf::cpu {
namespace {

template <template <class> class Op>
void encode_complex_solver(const plugin::Item& item, Recorder& recorder) {
  const auto compute = visit_type<complex_types>(item.type(), []<class T>(T) {
    return +[](const plugin::Arguments<Op>& op, const Context& /*context*/) {
      return plugin::reference::run_solver<T>(op, plugin::Alone{});
    };
  });
  ArgumentsRecord<Op>::add(item, arguments<Op>(item), compute, recorder);
  const sheaf_operand& a = item.operands().front();
  const sheaf_operand& written = std::is_same_v<Op<schema::Single>, Lu> ? a : item.operands().back();
  recorder.add_cost(cost::of_item + static_cast<double>(a.rows) * elements_of(written) / 2);
}

template <template <class> class Op>
Registration complex_solver(std::uint32_t number) noexcept {
  return {number, complex_types, for_all_instruction_sets(encode_complex_solver<Op>)};
}

const Registration complex_cholesky_op = complex_solver<schema::Cholesky>(SHEAF_OP_COMPLEX_CHOLESKY);
const Registration complex_cholesky_solve_op = complex_solver<schema::CholeskySolve>(SHEAF_OP_COMPLEX_CHOLESKY_SOLVE);
const Registration complex_triangular_op = complex_solver<schema::TriangularSolve>(SHEAF_OP_COMPLEX_TRIANGULAR_SOLVE);
const Registration complex_lu_op = complex_solver<schema::Lu>(SHEAF_OP_COMPLEX_LU);
const Registration complex_lu_solve_op = complex_solver<schema::LuSolve>(SHEAF_OP_COMPLEX_LU_SOLVE);

}  // namespace
}  // namespace sheaf::cpu
