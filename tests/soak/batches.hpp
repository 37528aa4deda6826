// An endless, seeded supply of programs that mix every op of a backend.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "op_cases.hpp"

namespace sheaf::soak {

/// For each op, a way to draw a small item in each type that the backend has it in.
struct Source {
  std::string_view op;
  check::TypedDraws usual;
  check::TypedDraws failing{};
  check::TypedDraws of_any_size{};  ///< The checker's sweeps.
};

/// The checker's ops and one host function, as far as the backend has them. Throws if the backend lists another op of
/// Sheaf's, which would go untried.
std::vector<Source> sources_for(const Backend& backend);

class Batches {
 public:
  /// Borrows the sources.
  Batches(const std::vector<Source>& sources, std::uint64_t seed);

  /// Mostly 1 to 16 items, and now and then hundreds. About half of their operands overlap those of earlier items.
  check::Program next();

  /// Runs of like items, which lie as ops on sets need them to. Some items repeat.
  check::Program next_in_runs();

 private:
  check::Program drawn(bool of_any_size);

  const std::vector<Source>& sources_;
  check::Random random_;
  std::vector<check::Program> deck_;  // To draw an item costs more than to run it, so each serves several batches.
};

}  // namespace sheaf::soak
