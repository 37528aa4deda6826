// What a Batch holds: its items as they are appended, and all that they keep alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "batch/items.hpp"
#include "batch/scratch_space.hpp"
#include "batch/storage_set.hpp"
#include "device/cache_index.hpp"
#include "ops/op.hpp"
#include "sheaf/error.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/shape_info.hpp"
#include "support/copy_on_write.hpp"

namespace sheaf::detail {

struct HostOpState;

class BatchBuilder {
 public:
  /// An item that could not be recorded. Validation refuses the batch when it reaches it.
  struct Fault {
    std::size_t index;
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

  /// Appends the item of a group of `count`. It has an operand and a set, which may be none, for each operand and real
  /// of the op. Where there is a set, the operand covers it.
  void append_group(const Op& op, std::span<const Matrix* const> operands, std::span<const SetColumn> sets,
                    std::span<const std::int64_t> integers, std::span<const Scalar* const> reals, std::size_t count);

  /// Runs `appends`, which appends `count` items or one group of them, as one call of the program's. It takes back what
  /// was appended if it throws.
  template <class Appends>
  void as_one_call(std::size_t count, Appends appends) {
    check_room(count);
    Items& items = items_.edit();
    const std::size_t first = items.items.size();
    all_or_nothing([&] {
      appends();
      items.numbering.add(first, items.items.size() - first, count);
    });
  }

  /// Appends an item that is only its fault.
  void append_refused(std::string_view op, const Error& fault);

  /// The number that stands for such an op in items: SHEAF_OP_FIRST_PRIVATE, plus its place in `named_ops`.
  std::uint32_t number_for(std::string_view name, const std::shared_ptr<const HostOpState>& host = nullptr);
  [[nodiscard]] const std::vector<NamedOp>& named_ops() const { return named_ops_; }

  /// Makes room for this many more items.
  void make_room(std::size_t items);
  /// The items must not be shared.
  void clear() noexcept;

  [[nodiscard]] std::size_t size() const { return items_->size(); }
  [[nodiscard]] const CopyOnWrite<Items>& items() const { return items_; }
  [[nodiscard]] ScratchSpace& scratch() { return scratch_; }
  [[nodiscard]] const ScratchSpace& scratch() const { return scratch_; }
  [[nodiscard]] const std::optional<Fault>& first_fault() const { return fault_; }
  [[nodiscard]] const StorageSet& storages() const { return storages_; }
  /// One for each of the arrays' shapes.
  [[nodiscard]] const std::vector<std::shared_ptr<CacheEntry>>& shape_entries() const { return shape_entries_; }

 private:
  struct Mark {
    std::size_t items, operands, reals, integers, arrays, shapes, storages;
  };

  /// Runs `appends`, and takes back what it appended if it throws.
  template <class Appends>
  void all_or_nothing(Appends appends) {
    const Items& now = *items_;
    const Mark before{now.items.size(),  now.operands.size(), now.reals.size(),       now.integers.size(),
                      now.arrays.size(), now.shapes.size(),   storages_.list().size()};
    try {
      appends();
    } catch (...) {
      roll_back(before);
      throw;
    }
  }

  void check_room(std::size_t items) const;
  void roll_back(const Mark& mark) noexcept;
  bool resolve(const Matrix& matrix, sheaf_operand& operand);
  std::uint32_t append_reals(Items& to, const Op& op, std::span<const Scalar* const> reals);
  void append_item(Items& to, const Op& op, std::span<const Matrix* const> operands,
                   std::span<const Scalar* const> reals);
  void append_extras(Items& to, const Extras& extras);
  void append_complex_parts(Items& to, const Op& op, std::span<const Matrix* const> operands,
                            std::span<const Scalar* const> reals);
  void record_fault(const Op& op, std::size_t index, ErrorCode code, std::string_view argument,
                    std::string_view problem);
  void record_fault(const Op& op, std::string_view argument, const Matrix& matrix);

  CopyOnWrite<Items> items_;  // plans share them
  ScratchSpace scratch_;
  std::vector<std::shared_ptr<CacheEntry>> shape_entries_;
  std::vector<NamedOp> named_ops_;
  StorageSet storages_;
  std::optional<Fault> fault_;
};

}  // namespace sheaf::detail
