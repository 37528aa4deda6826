// Checked access to the lists of an Aggregate.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sheaf/aggregate.hpp"
#include "sheaf/error.hpp"

namespace sheaf::detail {

/// A fault of the Aggregate itself, unlike a full batch. Its message does not name the item or the op.
class BadAggregate : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn, gnu::cold]] void reject(ErrorCode code, fmt::format_string<const Args&...> format, const Args&... args) {
  throw BadAggregate(code, fmt::format(format, args...));
}

/// Rejects a list of `count` entries, which `kind` names in the plural, unless it has from `least` to `most`.
void check_count(std::string_view kind, std::size_t count, std::size_t least, std::size_t most);

/// Reads arguments as ND4J's ops mean them, and rejects what they cannot mean. The names are for messages.
class AggregateReader {
 public:
  /// The caller has checked that the index and real arguments which it asks for exist.
  explicit AggregateReader(const Aggregate& item) : item_(item) {}

  [[nodiscard]] std::int64_t index(std::size_t which) const { return item_.index_arguments[which]; }
  [[nodiscard]] std::int64_t index(std::size_t which, std::string_view name, std::int64_t least,
                                   std::int64_t most = INT64_MAX) const;
  [[nodiscard]] bool flag(std::size_t which, std::string_view name) const { return index(which, name, 0, 1) != 0; }

  /// The first `count` entries of an integer array, each from 0 up to, but not including, `limit`.
  [[nodiscard]] std::span<const std::int64_t> array(std::size_t which, std::string_view name, std::int64_t count,
                                                    std::int64_t limit) const;

  [[nodiscard]] const Scalar& real(std::size_t which) const { return item_.real_arguments[which].scalar(); }
  [[nodiscard]] std::int64_t seed(std::size_t which) const;

  /// The elements of an argument, which must be present and packed.
  [[nodiscard]] Region elements(std::size_t which, std::string_view name) const;
  /// The first `length` of them. The builder checks that there are so many.
  [[nodiscard]] Vector vector(std::size_t which, std::string_view name, std::int64_t length) const;

 private:
  const Aggregate& item_;
};

}  // namespace sheaf::detail
