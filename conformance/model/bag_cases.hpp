// Random items of EmbeddingBag and ScatterAdd, with the results that they must give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cases.hpp"
#include "loaded_arrays.hpp"
#include "sheaf/backend.hpp"
#include "sheaf/batch.hpp"
#include "trial.hpp"

namespace sheaf::check {

enum class Offsets : std::uint8_t {
  none,      ///< All bags must have one size.
  starts,    ///< One for each bag.
  with_end,  ///< One more. Indices that no row has then lie before the first bag and after the last.
};

struct BagCase {
  bool scatter = false;
  std::int64_t rows = 50;
  std::int64_t width = 8;
  std::vector<std::int64_t> sizes{};  ///< Of each bag.
  BagMode mode = BagMode::sum;
  DataType table_type = DataType::f32;
  DataType pooled_type = DataType::f32;
  std::optional<DataType> weight_type{};
  DataType index_type = DataType::i64;
  DataType offset_type = DataType::i64;
  Offsets offsets = Offsets::with_end;
  std::optional<std::int64_t> padding_index{};
  Form table_form{};
  Form pooled_form{};
  Form list_form{};  ///< Of the indices, offsets and weights.
  float alpha = 1;
  /// Products are exact either way, so fusing them changes nothing. With `reals`, another order of the sums shows.
  Values values = Values::reals;
};

/// Any mode and layout, for a few short bags. The table has any type, unless one is given.
BagCase random_bag_case(Random& random, bool scatter, std::int64_t width, std::optional<DataType> table_type = {});

/// The item, and what it must give. The types are the case's.
Trial bag_trial(Cases& cases, const BagCase& bag_case);

/// A case's buffers. On a backend that can wrap memory, one end of each touches a page that faults.
class LoadedBags {
 public:
  LoadedBags(const Backend& backend, const BagCase& bag_case, Random& random);

  void add_to(Batch& batch) const;

  /// All of the buffer that the item writes, with the gaps between its elements.
  [[nodiscard]] std::vector<double> result() const;

  /// Where the result differs from that of one run of the item. Empty if it does not.
  [[nodiscard]] std::string fault() const;

  /// Changes the index at a position, or the offset of a bag, in the backend's buffer only.
  void spoil_index(std::int64_t position, std::int64_t value) const { spoil(1, position, value); }
  void spoil_offset(std::int64_t bag, std::int64_t value) const { spoil(2, bag, value); }

 private:
  void spoil(std::size_t operand, std::int64_t row, std::int64_t value) const;

  Trial trial_;
  mutable LoadedArrays loaded_;
};

/// Runs the case alone, and returns its fault.
std::string run_bag_case(const Backend& backend, const BagCase& bag_case, Random& random);

}  // namespace sheaf::check
