// A list of ScatterAdd's updates, which can bring those of each row together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "threads.hpp"

namespace sheaf::cpu {

/// `row += factor * values`, of which the two rows are given by their addresses.
template <class Float>
struct UpdateIn {
  std::uintptr_t row;
  std::uintptr_t values;
  Float factor;
};

/// For a table of f16 or bf16, the only ones that need a list.
using Update = UpdateIn<float>;

/// Lies in memory that the caller keeps, and never allocates.
class UpdateList {
 public:
  /// The memory for `capacity` updates. Throws std::bad_alloc if no machine could have that much.
  static std::size_t bytes_for(std::int64_t capacity);

  UpdateList(std::byte* memory, std::int64_t capacity);

  void push_back(const Update& update) { updates_[size_++] = update; }

  /// Makes each row's updates neighbours, and keeps their order. The table has `rows` rows, each `row_step` bytes from
  /// the next. Shares the work among at most `max_parts` of the threads.
  std::span<const Update> group_by_row(std::int64_t rows, std::int64_t row_step, Threads& threads,
                                       std::int64_t max_parts);

 private:
  void sort_by_digit(int shift, int bits, Threads& threads, std::int64_t parts);

  Update* updates_;
  Update* spare_;
  std::int64_t* places_;  // for each part of a sort, one for each digit
  std::int64_t size_ = 0;
};

/// One of `parts` pieces of about equal size, into which grouped updates are cut between rows.
std::span<const Update> part_of(std::span<const Update> grouped, std::int64_t part, std::int64_t parts);

}  // namespace sheaf::cpu
