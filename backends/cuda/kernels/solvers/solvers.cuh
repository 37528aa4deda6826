// The factorisations and solves. A matrix that fits a team's shared memory is one step. A larger one is a sequence of
// such tiles on its diagonal, with updates between them that can spread over the card.
#pragma once

#include "kernels/core/member.cuh"
#include "kernels/core/recorder.hpp"
#include "kernels/solvers/cholesky.cuh"
#include "kernels/solvers/lu.cuh"
#include "kernels/solvers/solve.cuh"

namespace sheaf::cuda {

template <>
struct KernelsOf<Family::small_solvers> : InBothTypes<solvers::CholeskyTile, solvers::LuTile, solvers::SolveTile> {};
template <>
struct KernelsOf<Family::large_solvers>
    : InBothTypes<solvers::Update, solvers::Swaps, solvers::LuColumn, solvers::Check, solvers::CholeskyEnd> {};

namespace solvers {

struct Ops {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    if (item.op() == SHEAF_OP_CHOLESKY) return encode_cholesky<T>(item, recorder);
    item.op() == SHEAF_OP_LU ? encode_lu<T>(item, recorder) : encode_solve<T>(item, recorder);
  }

  template <class T>
  using MemberKernels = List<CholeskyTile<T>, LuTile<T>, SolveTile<T>>;

  SHEAF_HOST_DEVICE static bool takes_members(std::uint32_t op) {
    return op >= SHEAF_OP_CHOLESKY && op <= SHEAF_OP_LU_SOLVE;
  }

  template <class T, class Steps>
  SHEAF_HOST_DEVICE static void encode_member(const Member& member, Steps& steps) {
    const sheaf_operand a = member.operand_of(member.group.operands[0]);
    if (a.address == 0) return;
    if (member.group.op == SHEAF_OP_CHOLESKY) {
      if (!fits<T>(room_for_symmetric<T>(a.rows))) return steps.refuse();
      const Triangle triangle = member.arguments<schema::Cholesky>().triangle;
      return record_cholesky_tile<T>(plugin::as_lower(a, triangle), member.failure_slot(), steps);
    }
    if (member.group.op == SHEAF_OP_LU) {
      if (!fits<T>(room_for<T>(a.rows, a.cols))) return steps.refuse();
      return record_lu_tile<T>(a, {member.arguments<schema::Lu>().pivots, 0}, member.failure_slot(), steps);
    }
    const plugin::Solve system = solve_of(member);
    width_for<T>(system) > 0 ? record_solve_tile<T>(system, {}, member.failure_slot(), steps) : steps.refuse();
  }

  SHEAF_HOST_DEVICE static plugin::Solve solve_of(const Member& member) {
    if (member.group.op == SHEAF_OP_CHOLESKY_SOLVE) return plugin::solve_of(member.arguments<schema::CholeskySolve>());
    if (member.group.op == SHEAF_OP_LU_SOLVE) return plugin::solve_of(member.arguments<schema::LuSolve>());
    return plugin::solve_of(member.arguments<schema::TriangularSolve>());
  }

  static constexpr auto ops = typed_ops<f32_f64, Ops>(SHEAF_OP_CHOLESKY, SHEAF_OP_LU, SHEAF_OP_CHOLESKY_SOLVE,
                                                      SHEAF_OP_LU_SOLVE, SHEAF_OP_TRIANGULAR_SOLVE);
};

}  // namespace solvers
}  // namespace sheaf::cuda
