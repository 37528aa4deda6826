// Failed items: those of one run, and those gathered for one error.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sheaf/error.hpp"

namespace sheaf::detail {

/// Copies share the list.
struct Failures {
  std::shared_ptr<std::vector<ItemFailure>> listed;  ///< May be null.
  std::uint64_t left_out = 0;                        ///< Failures that were only counted.

  [[nodiscard]] std::uint64_t listed_count() const { return listed ? listed->size() : 0; }
  [[nodiscard]] std::uint64_t count() const { return listed_count() + left_out; }
};

/// True for the entry of a list that stands for the failures left out of it.
bool is_stand_in(const ItemFailure& failure);

/// Gathers the failures of runs, in any order.
class FailureList {
 public:
  /// What the host has no memory for is left out.
  void add(std::uint64_t ticket, const Failures& failures) noexcept;

  [[nodiscard]] bool empty() const { return listed_.empty() && left_out_ == 0; }

  /// By run and item, and then the stand-in, if any were left out.
  [[nodiscard]] std::vector<ItemFailure> entries() &&;

 private:
  std::vector<ItemFailure> listed_;
  std::uint64_t left_out_ = 0;
  std::uint64_t last_left_out_ = 0;  // its ticket
};

/// An error that says only that items have failed. Copying it allocates nothing.
ItemError error_without_a_list();

}  // namespace sheaf::detail
