// What a Batch holds: the ABI's flat arrays, as items are appended to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "batch/storage_set.hpp"
#include "device/cache_index.hpp"
#include "ops/op.hpp"
#include "sheaf/error.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "sheaf/shape_info.hpp"

namespace sheaf::detail {

struct HostOpState;

class BatchBuilder {
 public:
  /// An item that could not be recorded. Validation refuses the batch when it reaches it.
  struct Fault {
    std::size_t item;
    ErrorCode code;
    std::string op;
    std::string problem;
  };

  /// An op that has no number of Sheaf's.
  struct NamedOp {
    std::string name;
    std::shared_ptr<const HostOpState> host;  ///< Null if the name is to be looked up, once the backend is known.
  };

  /// The arguments that most items lack.
  struct Extras {
    std::span<const std::int64_t> integers{};
    std::span<const std::span<const std::int64_t>> arrays{};
    std::span<const ShapeInfo> shapes{};
  };

  /// If these throw, the builder is as it was. `op` names every operand and real, and no list is longer than 255.
  void append(const Op& op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals);
  void append(const Op& op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals,
              const Extras& extras);

  /// Appends an item that is only its fault.
  void append_refused(std::string_view op, const Error& fault);

  /// The number that stands for such an op in items: SHEAF_OP_FIRST_PRIVATE, plus its place in `named_ops`.
  std::uint32_t number_for(std::string_view name, const std::shared_ptr<const HostOpState>& host = nullptr);
  [[nodiscard]] const std::vector<NamedOp>& named_ops() const { return named_ops_; }

  /// Makes room for this many more items.
  void make_room(std::size_t items);
  void clear() noexcept {
    roll_back({});
    named_ops_.clear();
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] const std::optional<Fault>& first_fault() const { return fault_; }
  [[nodiscard]] const StorageSet& storages() const { return storages_; }
  /// One for each of the arrays' shapes.
  [[nodiscard]] const std::vector<std::shared_ptr<CacheEntry>>& shape_entries() const { return shape_entries_; }

  /// Borrows the arrays. The buffers and the schedule are left for the caller to fill.
  [[nodiscard]] sheaf_batch arrays() const;

  /// Runs `appends`, and takes back what it appended if it throws.
  template <class Appends>
  void all_or_nothing(Appends appends) {
    const Mark before{items_.size(),  operands_.size(), reals_.size(),          integers_.size(),
                      arrays_.size(), shapes_.size(),   storages_.list().size()};
    try {
      appends();
    } catch (...) {
      roll_back(before);
      throw;
    }
  }

 private:
  struct Mark {
    std::size_t items, operands, reals, integers, arrays, shapes, storages;
  };

  void roll_back(const Mark& mark) noexcept;
  bool resolve(const Matrix& matrix, sheaf_operand& operand);
  std::uint32_t append_reals(const Op& op, std::span<const Scalar* const> reals);
  std::uint32_t append_integers(std::span<const std::int64_t> values);
  void append_extras(sheaf_item& item, const Extras& extras);
  void record_fault(const Op& op, std::string_view argument, const Matrix& matrix);

  plugin::FlatArray<sheaf_item> items_;
  plugin::FlatArray<sheaf_operand> operands_;
  plugin::FlatArray<sheaf_real> reals_;
  plugin::FlatArray<std::int64_t> integers_;
  plugin::FlatArray<sheaf_array> arrays_;
  plugin::FlatArray<sheaf_shape> shapes_;
  std::vector<std::shared_ptr<CacheEntry>> shape_entries_;
  std::vector<NamedOp> named_ops_;
  StorageSet storages_;
  std::optional<Fault> fault_;
};

}  // namespace sheaf::detail
