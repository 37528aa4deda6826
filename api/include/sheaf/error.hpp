// What Sheaf throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sheaf/export.hpp"
#include "sheaf/plugin/error_code.hpp"

namespace sheaf {

/// What Sheaf throws. A call that throws it has left every buffer as it was, unless it is an ItemError.
class SHEAF_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message);
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
  ~Error() override;

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

/// An error of one rank, which every rank of its Grid throws, with the same code and message. The grid still works.
class SHEAF_API GridError : public Error {
 public:
  using Error::Error;
  GridError(const GridError&) = default;
  GridError& operator=(const GridError&) = default;
  ~GridError() override;
};

/// An item that met bad data as it ran.
///
/// Failures that pile up unseen, or that the host has no memory for, are only counted. A list then ends with one entry
/// that stands for them: its op is "unknown", its code `out_of_memory`, and its detail their number, if that is known.
struct ItemFailure {
  std::uint64_t event = 0;  ///< The Event::id of its run, since a wait also throws the failures of earlier runs.
  std::size_t item = 0;     ///< Its place in its batch, from 0.
  std::string op;
  ErrorCode code = ErrorCode::item_failed;
  std::int64_t detail = 0;  ///< A number that the op defines, such as the row that was out of range.
  std::string message;
  std::size_t call = 0;  ///< The call of Batch::add that gave the item, from 0.
  /// Its place among the items of that call, if that was an op on sets or a Gemms.
  std::optional<std::size_t> member{};
};

/// A run's failed items without their texts, as arrays of one length. Each has the meaning of that field of
/// ItemFailure.
struct FailureArrays {
  std::vector<std::size_t> items;  ///< In ascending order.
  std::vector<std::size_t> calls;
  std::vector<std::size_t> members;  ///< 0 for a single item.
  std::vector<ErrorCode> codes;
  std::vector<std::int64_t> details;
  std::uint64_t left_out = 0;  ///< Failures that the host had no memory for, and only counted.

  [[nodiscard]] std::size_t size() const noexcept { return items.size(); }
};

/// Some items failed, and all the others ran.
///
/// A run's failures are unseen until one of these has given them: its Event, a wait on the thread that submitted it, or
/// a read of a buffer that it wrote. Only the Event gives them again.
class SHEAF_API ItemError : public Error {
 public:
  explicit ItemError(std::vector<ItemFailure> failures);
  ItemError(const ItemError&) = default;
  ItemError& operator=(const ItemError&) = default;
  ~ItemError() override;

  /// The failures, in the order of their batches and then of their items. They live as long as the error.
  [[nodiscard]] const std::vector<ItemFailure>& failures() const noexcept { return *failures_; }

 private:
  std::shared_ptr<const std::vector<ItemFailure>> failures_;
};

}  // namespace sheaf
