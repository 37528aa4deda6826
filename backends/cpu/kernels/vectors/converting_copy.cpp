// Copy between any two types. A copy within f32 or f64 goes on to element_wise.cpp.
#include <cstddef>
#include <cstdint>

#include "kernels/core/matrix_blocks.hpp"
#include "kernels/encoders.hpp"
#include "settings.hpp"
#include "sheaf/plugin/host_convert.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vectors/converting_copy.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/core/half_floats-inl.hpp"

// Only the packed loops use the instruction set. The rest is ordinary code, which shares one copy of the plain loops.
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

constexpr InstructionSet instruction_set = HWY_TARGET == HWY_AVX3   ? InstructionSet::avx512
                                           : HWY_TARGET == HWY_AVX2 ? InstructionSet::avx2
                                                                    : InstructionSet::scalar;

/// The elements in one thread's share of a large item.
constexpr std::int64_t block_size = 1 << 16;

/// An item that moves more bytes than this has left the caches before anything reads its output.
constexpr double stream_bytes = 32 << 20;

/// For a plain loop, in nanoseconds.
constexpr double cost_of_element = 1;

/// The matrices' strides count bytes.
struct ConvertRecord : Record {
  HostMatrix<const std::byte> from;
  HostMatrix<std::byte> to;
  PackedLoop packed;  ///< Null where the plain loops serve.
  DataType from_type;
  DataType to_type;
  bool stream;

  void move(Mover& mover) { mover(from, to); }
};

std::int64_t bytes_in(DataType type) { return static_cast<std::int64_t>(size_of(type)); }

template <class Byte>
HostMatrix<Byte> in_bytes(const sheaf_operand& operand) {
  HostMatrix<Byte> matrix = plugin::host_matrix<Byte>(operand);
  const std::int64_t size = bytes_in(static_cast<DataType>(operand.type));
  matrix.row_stride *= size;
  matrix.col_stride *= size;
  return matrix;
}

void convert_block(const ConvertRecord& record, HostMatrix<const std::byte> from, HostMatrix<std::byte> to) {
  if (record.packed != nullptr && to.cols >= lanes<float>) {
    for (std::int64_t row = 0; row < to.rows; ++row) record.packed(&from(row, 0), &to(row, 0), to.cols, record.stream);
    return;
  }
  const std::int64_t from_stride = from.col_stride / bytes_in(record.from_type);
  const std::int64_t to_stride = to.col_stride / bytes_in(record.to_type);
  for (std::int64_t row = 0; row < to.rows; ++row) {
    plugin::convert_elements({record.from_type, &from(row, 0), from_stride}, {record.to_type, &to(row, 0), to_stride},
                             to.cols);
  }
}

void run(Record& base, const Context& context) {
  const auto& record = static_cast<ConvertRecord&>(base);
  if (record.to.rows * record.to.cols <= block_size) return convert_block(record, record.from, record.to);
  const auto convert = [&](HostMatrix<std::byte> to, HostMatrix<const std::byte> from) {
    convert_block(record, from, to);
  };
  for_matching_blocks(context.threads, block_size, convert, record.to, record.from);
}

void encode_converting_copy(const plugin::Item& item, Recorder& recorder) {
  const auto copy = arguments<schema::Copy>(item);
  const DataType from_type = copy.from.data_type();
  const DataType to_type = copy.to.data_type();
  if (from_type == to_type && f32_f64.has(to_type)) {
    return copy_encoders[static_cast<std::size_t>(instruction_set)](item, recorder);
  }
  auto from = in_bytes<const std::byte>(copy.from);
  auto to = in_bytes<std::byte>(copy.to);
  if (to.empty()) return;
  straighten(to, from);
  const bool packed = from.col_stride == bytes_in(from_type) && to.col_stride == bytes_in(to_type);
  const auto elements = static_cast<double>(to.rows * to.cols);
  const double bytes = elements * static_cast<double>(size_of(from_type) + size_of(to_type));

  auto& record = recorder.add<ConvertRecord>(run);
  record.from = from;
  record.to = to;
  record.packed = packed ? packed_loop(from_type, to_type) : nullptr;
  record.from_type = from_type;
  record.to_type = to_type;
  record.stream = bytes > stream_bytes && to.cols >= block_size;  // each row ends with a fence
  recorder.add_cost(cost::of_item + (record.packed != nullptr ? cost::of_byte * bytes : cost_of_element * elements));
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace sheaf::cpu {
const Registration copy_op(SHEAF_OP_COPY, all_types, SHEAF_ENCODERS(encode_converting_copy));
}  // namespace sheaf::cpu
#endif
