// Reading and updating rows of a table by number. fields.hpp explains how an op is stated.
//
// Arithmetic is in f64 for a table of f64, and otherwise in f32. Indices and offsets are checked when the item runs: a
// bad one fails the item before it writes.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf {

/// How the rows of a bag become one row.
enum class BagMode : std::uint8_t {
  sum = 0,
  mean = 1,  ///< The sum, divided by the number of rows. Weights do not change that number.
  max = 2,   ///< For each column the greatest element, or NaN if there is a NaN.
};

namespace schema {

template <>
inline constexpr BoundedList<std::string_view> choices_of<BagMode>{"sum", "mean", "max"};

/// The name of the integer that says whether there is a padding index.
inline constexpr char padded[] = "padded";

/// Of the table, the indices, the offsets, the bags' rows and the weights.
inline constexpr BoundedList<TypeRule> bag_types{t, i32_or_i64, i32_or_i64, t_or(DataType::f32), t_or(DataType::f32)};
/// The same, for a table of f64.
inline constexpr BoundedList<TypeRule> f64_bag_types{t, i32_or_i64, i32_or_i64, t, t};

/// Row b of `output` = the sum, mean or maximum of `weights[i] * table[indices[i]]` over the i of bag b. An empty bag
/// gives zeros.
template <class Form>
struct EmbeddingBag {
  In<Form, Matrix> table;
  In<Form, Vector> indices;
  /// Where each bag starts in `indices`. One more entry may say where the last ends, which is otherwise at their end.
  /// Without offsets all bags have one size, so an output with a row for each index is a plain look-up.
  OptionalIn<Form, Vector> offsets{};
  Out<Form, Matrix> output;  ///< One row for each bag.
  BagMode mode = BagMode::sum;
  OptionalIn<Form, Vector> weights{};  ///< One for each index. All are 1 by default.
  /// Indices with this value are left out of their bags. It need not be a row of the table: -1 is just -1.
  OptionalInteger<Form, padded> padding_index{};

  static constexpr std::string_view name = "embedding_bag";
  static constexpr std::array signatures{
      TypeSignature{SHEAF_OP_EMBEDDING_BAG, f16_bf16_f32, bag_types},
      TypeSignature{SHEAF_OP_EMBEDDING_BAG_F64, type_set(DataType::f64), f64_bag_types}};
  SHEAF_ARGUMENTS(table, indices, offsets, output, mode, weights, padding_index)
};

/// `table[indices[i]] += alpha * weights[i] * values[b]` for each i in order, where b is the bag that i is in. This is
/// the reverse of EmbeddingBag, whose fields it shares. In f16 and bf16, a row's updates add in f32, and the sum is
/// rounded once for the item. `alpha == 0` never reads the values.
template <class Form>
struct ScatterAdd {
  InOut<Form, Matrix> table;
  In<Form, Vector> indices;
  OptionalIn<Form, Vector> offsets{};
  In<Form, Matrix> values;      ///< One row for each bag.
  BagMode mode = BagMode::sum;  ///< `mean` divides by the size of the bag. `max` is refused.
  OptionalIn<Form, Vector> weights{};
  OptionalInteger<Form, padded> padding_index{};
  Coefficient<Form> alpha = 1;

  static constexpr std::string_view name = "scatter_add";
  static constexpr std::array signatures{
      TypeSignature{SHEAF_OP_SCATTER_ADD, f16_bf16_f32, bag_types},
      TypeSignature{SHEAF_OP_SCATTER_ADD_F64, type_set(DataType::f64), f64_bag_types}};
  SHEAF_ARGUMENTS(table, indices, offsets, values, mode, weights, padding_index, alpha)
};

/// The ops of this family.
using EmbeddingOps = OpList<EmbeddingBag, ScatterAdd>;

}  // namespace schema

using EmbeddingBag = schema::EmbeddingBag<schema::Single>;
using ScatterAdd = schema::ScatterAdd<schema::Single>;

namespace each {
using EmbeddingBag = schema::EmbeddingBag<schema::Each>;
using ScatterAdd = schema::ScatterAdd<schema::Each>;
}  // namespace each

}  // namespace sheaf
