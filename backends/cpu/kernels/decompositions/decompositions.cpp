// Qr, LeastSquares, Eigh and Svd: the SDK's algorithms, with vector loops. One thread computes an item.
#include <algorithm>
#include <cstdint>

#include "kernels/core/arguments_record.hpp"
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/decompositions/decompose.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/decompositions/decompositions.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/decompositions/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

template <template <class> class Op, int Cost>
struct Decomposition {
  template <class T>
  static std::optional<plugin::Failure> compute(const plugin::Arguments<Op>& op, const Context& context) {
    const ThreadScratch::Lease memory(context.thread_scratch);
    return plugin::decompositions::decompose<T>(VectorLoops{}, op,
                                                {reinterpret_cast<std::uintptr_t>(memory.as<void>()), vector_bytes});
  }

  /// It is never 0, since there would then be nothing to lease.
  static std::size_t scratch_for(const plugin::Arguments<Op>& op, DataType type) {
    return cache_line + visit_type<f32_f64_complex>(type, [&]<class T>(T) {
             return plugin::decompositions::workspace_bytes<VectorLoops, T>(op, vector_bytes);
           });
  }

  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto op = arguments<Op>(item);
    ArgumentsRecord<Op>::add(item, op, visit_type<f32_f64_complex>(item.type(), []<class T>(T) { return &compute<T>; }),
                             recorder);
    recorder.need_thread_scratch(scratch_for(op, item.type()));
    const auto steps = static_cast<double>(std::min(op.a.rows, op.a.cols));
    const double bytes = elements_of(op.a) * static_cast<double>(size_of(item.type()));
    recorder.add_cost(Cost * (50 + steps * (50 + cost::of_byte * bytes)));
  }

  static std::size_t most_scratch(const plugin::Group& group) {
    plugin::GroupMembers members(group);
    std::size_t most = 0;
    for (std::uint32_t i = 0; i < group.size(); ++i) {
      most = std::max(most, scratch_for(arguments<Op>(members[i]), group.item().type()));
    }
    return most;
  }
};

// The numbers are their times, relative to each other.
using QrOp = Decomposition<schema::Qr, 1>;
using LeastSquaresOp = Decomposition<schema::LeastSquares, 1>;
using EighOp = Decomposition<schema::Eigh, 4>;
using SvdOp = Decomposition<schema::Svd, 7>;

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration qr_op(SHEAF_OP_QR, f32_f64_complex, SHEAF_ENCODERS(QrOp::encode),
                         {.most_thread_scratch = SHEAF_ENCODERS(QrOp::most_scratch)});
const Registration least_squares_op(SHEAF_OP_LEAST_SQUARES, f32_f64_complex, SHEAF_ENCODERS(LeastSquaresOp::encode),
                                    {.most_thread_scratch = SHEAF_ENCODERS(LeastSquaresOp::most_scratch)});
const Registration eigh_op(SHEAF_OP_EIGH, f32_f64_complex, SHEAF_ENCODERS(EighOp::encode),
                           {.most_thread_scratch = SHEAF_ENCODERS(EighOp::most_scratch)});
const Registration svd_op(SHEAF_OP_SVD, f32_f64_complex, SHEAF_ENCODERS(SvdOp::encode),
                          {.most_thread_scratch = SHEAF_ENCODERS(SvdOp::most_scratch)});
}  // namespace sheaf::cpu
#endif
