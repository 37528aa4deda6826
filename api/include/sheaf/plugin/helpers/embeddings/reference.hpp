// What EmbeddingBag and ScatterAdd mean, as plain loops over host memory.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sheaf/plugin/helpers/embeddings/rules.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

template <class Float>
Float float_at(const sheaf_operand& matrix, std::int64_t row, std::int64_t col) {
  return load_float<Float>(matrix.address, matrix.type, row * matrix.row_stride + col * matrix.col_stride);
}

template <class Float>
void set_float_at(const sheaf_operand& matrix, std::int64_t row, std::int64_t col, Float value) {
  store_float(matrix.address, matrix.type, row * matrix.row_stride + col * matrix.col_stride, value);
}

/// One element of EmbeddingBag's output.
template <class Float>
Float pooled_element(const Bags& bags, std::int64_t bag, std::int64_t col) {
  const Positions range = bags.positions(bag);
  const std::int64_t members = bags.members(range);
  if (members == 0) return 0;
  Float result = bags.mode == BagMode::max ? -INFINITY : 0;
  for (std::int64_t at = range.begin; at < range.end; ++at) {
    const std::int64_t row = bags.index(at);
    if (!bags.is_member(row)) continue;
    const Float term = bags.weight<Float>(at) * float_at<Float>(bags.table, row, col);
    result = bags.mode == BagMode::max ? max_or_nan(result, term) : result + term;
  }
  return bags.mode == BagMode::mean ? result / static_cast<Float>(members) : result;
}

template <class Float>
[[nodiscard]] std::optional<Failure> embedding_bag(const Bags& bags) {
  if (const auto failure = first_failure(bags)) return failure;
  for (std::int64_t col = 0; col < bags.width(); ++col) {
    for (std::int64_t bag = 0; bag < bags.count(); ++bag)
      set_float_at(bags.pooled, bag, col, pooled_element<Float>(bags, bag, col));
  }
  return std::nullopt;
}

/// Calls `visit(row, factor, bag)` for each of ScatterAdd's updates, `table[row] += factor * values[bag]`, in order.
template <class Float, class Visit>
void for_each_update(const Bags& bags, Float alpha, Visit visit) {
  for (std::int64_t bag = 0; bag < bags.count(); ++bag) {
    const Positions range = bags.positions(bag);
    const std::int64_t divisor = bags.mode == BagMode::mean ? bags.members(range) : 1;
    for (std::int64_t at = range.begin; at < range.end; ++at) {
      const std::int64_t row = bags.index(at);
      if (bags.is_member(row)) visit(row, alpha / static_cast<Float>(divisor) * bags.weight<Float>(at), bag);
    }
  }
}

/// Stores each sum at once, which is right for a table of f32 or f64.
template <class Float>
void scatter_in_place(const Bags& bags, Float alpha) {
  for_each_update(bags, alpha, [&](std::int64_t row, Float factor, std::int64_t bag) {
    for (std::int64_t col = 0; col < bags.width(); ++col) {
      const Float sum = factor * float_at<Float>(bags.pooled, bag, col) + float_at<Float>(bags.table, row, col);
      set_float_at(bags.table, row, col, sum);
    }
  });
}

/// Updates a wider copy of each row that an index names, so that a table of f16 or bf16 is rounded once.
template <class Float>
void scatter_through_copies(const Bags& bags, Float alpha) {
  std::unordered_map<std::int64_t, std::vector<Float>> copies;
  for_each_update(bags, alpha, [&](std::int64_t row, Float factor, std::int64_t bag) {
    const auto [entry, is_new] = copies.try_emplace(row, bags.width());
    std::vector<Float>& sums = entry->second;
    for (std::int64_t col = 0; col < bags.width(); ++col) {
      if (is_new) sums[col] = float_at<Float>(bags.table, row, col);
      sums[col] = factor * float_at<Float>(bags.pooled, bag, col) + sums[col];
    }
  });
  for (const auto& [row, sums] : copies) {
    for (std::int64_t col = 0; col < bags.width(); ++col) set_float_at(bags.table, row, col, sums[col]);
  }
}

/// A row's updates add in order, and round once to f16 or bf16. `alpha == 0` never reads the values.
template <class Float>
[[nodiscard]] std::optional<Failure> scatter_add(const Bags& bags, Float alpha) {
  if (const auto failure = first_failure(bags)) return failure;
  if (alpha == 0 || bags.width() == 0) return std::nullopt;
  bags.table.type == static_cast<std::uint32_t>(data_type_of<Float>) ? scatter_in_place(bags, alpha)
                                                                     : scatter_through_copies(bags, alpha);
  return std::nullopt;
}

inline std::optional<Failure> compute(const Arguments<schema::EmbeddingBag>& /*op*/, const Item& item) {
  return item.type() == DataType::f64 ? embedding_bag<double>(bags_of(item)) : embedding_bag<float>(bags_of(item));
}

inline std::optional<Failure> compute(const Arguments<schema::ScatterAdd>& op, const Item& item) {
  if (item.type() == DataType::f64) return scatter_add(bags_of(item), host_value<double>(op.alpha));
  return scatter_add(bags_of(item), host_value<float>(op.alpha));
}

}  // namespace sheaf::plugin::reference
