// Gemm in complex types, f16 and bf16, a block of c at a time.
#include <algorithm>
#include <cstdint>

#include "kernels/core/arguments_record.hpp"
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/gemm/rules.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gemm/other_types.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/gemm/complex_blocks-inl.hpp"
#include "kernels/gemm/half_blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

using GemmArguments = plugin::Arguments<schema::Gemm>;

double blocks_cost(const GemmArguments& op) {
  const double vectors = elements_of(op.c) * static_cast<double>(op.a.cols) / lanes<float>;
  const double multiply_adds = op.a.data_type() == DataType::complex128  ? 8
                               : op.a.data_type() == DataType::complex64 ? 4
                                                                         : 1;
  return 4 * cost::of_item + cost::of_multiply_add * multiply_adds * vectors + elements_of(op.c);
}

/// `Blocks::multiply` takes a block of c whose sides are at most `Blocks::side`.
template <class Blocks, class T, class Sum, class Result>
std::optional<plugin::Failure> multiply_by_blocks(const GemmArguments& op, const Context& context) {
  auto a = op.a.input<T>();
  auto b = op.b.input<T>();
  auto c = op.c.as<Result>();
  const Sum alpha = op.alpha.now<Sum>();
  const Sum beta = op.beta.now<Sum>();
  if (c.cols == 1 || (c.rows > 1 && c.col_stride != 1 && c.row_stride == 1)) {
    a = std::exchange(b, a.transposed()).transposed();
    c = c.transposed();
  }
  if (alpha == Sum{0} || a.cols() == 0) {
    plugin::share_elements(plugin::Alone{}, c.rows, c.cols, [&](std::int64_t i, std::int64_t j) {
      plugin::finish_sum(Sum{0}, true, alpha, beta, c(i, j));
    });
    return std::nullopt;
  }
  if (c.rows <= Blocks::side && c.cols <= Blocks::side) {
    Blocks::multiply(a, b, c, alpha, beta, context.fits_cache ? NextOperands() : NextOperands(a.stored, b.stored, c));
    return std::nullopt;
  }
  context.threads.for_blocks(c.rows, c.cols, Blocks::side, Blocks::side,
                             [&](std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
                               Blocks::multiply(a.block(row, 0, rows, a.cols()), b.block(0, col, b.rows(), cols),
                                                c.block(row, col, rows, cols), alpha, beta, {});
                             });
  return std::nullopt;
}

template <class T>
ArgumentsRecord<schema::Gemm>::Compute kernel_for(const GemmArguments& op) {
  if constexpr (plugin::is_complex_number<T>) {
    return multiply_by_blocks<ComplexBlocks<T>, T, T, T>;
  } else {
    return op.c.data_type() == DataType::f32 ? multiply_by_blocks<HalfBlocks<T>, T, float, float>
                                             : multiply_by_blocks<HalfBlocks<T>, T, float, T>;
  }
}

void encode_by_blocks(const plugin::Item& item, Recorder& recorder) {
  constexpr TypeSet types{f16_bf16.bits | complex_types.bits};
  const auto op = arguments<schema::Gemm>(item);
  if (op.c.address == 0) return;
  const auto kernel = visit_type<types>(item.type(), [&]<class T>(T) { return kernel_for<T>(op); });
  ArgumentsRecord<schema::Gemm>::add(item, op, kernel, recorder);
  recorder.add_cost(blocks_cost(op));
  recorder.add_bytes((elements_of(op.a) + elements_of(op.b) + elements_of(op.c)) *
                     static_cast<double>(size_of(item.type())));
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration half_gemm_op(SHEAF_OP_HALF_GEMM, f16_bf16, SHEAF_ENCODERS(encode_by_blocks));
const Registration complex_gemm_op(SHEAF_OP_COMPLEX_GEMM, complex_types, SHEAF_ENCODERS(encode_by_blocks));
}  // namespace sheaf::cpu
#endif
