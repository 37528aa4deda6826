// Failed items: those of one run, and those gathered for one error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sheaf/error.hpp"
#include "sheaf/plugin/batch.hpp"
#include "support/numbering.hpp"

namespace sheaf::detail {

/// One run's failures, as small records that are put into words only on request. It needs nothing of the run's plan.
class FailedItems {
 public:
  /// Words a failure that came with no message.
  using Explain = std::string (*)(const plugin::Failure& failure);

  FailedItems() = default;
  FailedItems(const FailedItems&) = delete;
  FailedItems& operator=(const FailedItems&) = delete;

  /// `explain` and `message` may be null. If it throws std::bad_alloc, the failure is not listed.
  void add(const ItemPlace& place, std::string_view op, Explain explain, const plugin::Failure& failure,
           const char* message);

  /// Puts them in the order of their items. Call it after the last `add`, and before the two below.
  void sort() noexcept;

  void put_into_words(std::uint64_t ticket, std::vector<ItemFailure>& entries) const;
  [[nodiscard]] FailureArrays arrays() const;

  [[nodiscard]] std::size_t size() const { return records_.size(); }

 private:
  using Ops = std::map<std::string, Explain, std::less<>>;

  static constexpr std::uint32_t no_member = -1;
  static constexpr std::size_t no_message = -1;

  struct Record {
    std::uint32_t item;
    std::uint32_t call;
    std::uint32_t member;
    ErrorCode code;
    std::int64_t detail;
    const Ops::value_type* op;
    std::size_t message;  ///< Where it starts in `messages_`.
  };

  std::size_t keep(std::string_view message);
  [[nodiscard]] std::string words_for(const Record& record) const;

  std::vector<Record> records_;
  Ops ops_;
  std::string messages_;  // each ends with a zero
  std::size_t last_message_ = no_message;
};

/// Copies share the list.
struct Failures {
  std::shared_ptr<FailedItems> listed;  ///< May be null.
  std::uint64_t left_out = 0;           ///< Failures that were only counted.

  [[nodiscard]] std::uint64_t listed_count() const { return listed ? listed->size() : 0; }
  [[nodiscard]] std::uint64_t count() const { return listed_count() + left_out; }
};

/// True for the entry of a list that stands for the failures left out of it.
bool is_stand_in(const ItemFailure& failure);

/// Gathers the failures of finished runs, in any order. What the host has no memory for is left out.
class FailureList {
 public:
  void add(std::uint64_t ticket, const Failures& failures) noexcept;

  [[nodiscard]] bool empty() const { return runs_.empty() && left_out_ == 0; }

  /// By run and item, and then the stand-in, if any were left out.
  [[nodiscard]] std::vector<ItemFailure> entries() &&;

 private:
  struct Run {
    std::uint64_t ticket;
    std::shared_ptr<const FailedItems> listed;
  };

  void leave_out(std::uint64_t ticket, std::uint64_t count) noexcept;

  std::vector<Run> runs_;
  std::uint64_t left_out_ = 0;
  std::uint64_t last_left_out_ = 0;  // its ticket
};

/// An error that says only that items have failed. Copying it allocates nothing.
ItemError error_without_a_list();

}  // namespace sheaf::detail
