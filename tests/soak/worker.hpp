// One thread's share of the soak.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "batches.hpp"
#include "faults.hpp"
#include "model/sets.hpp"

namespace sheaf::soak {

struct Tally {
  std::int64_t batches = 0;
  std::map<std::string_view, std::int64_t> items;  ///< By op.
  std::int64_t groups = 0;                         ///< Ops on sets with several members.
  std::int64_t rebound_plans = 0;
  std::int64_t failed_items = 0;
  std::int64_t bad_allocs = 0;
  std::int64_t refusals = 0;

  void add(const Tally& other);
};

/// How failed items are learnt of. All threads must agree, since a wait throws those that another has yet to report.
enum class Style : std::uint8_t { run_and_catch, submit_and_report };

class Worker {
 public:
  Worker(const Backend& backend, const std::vector<Source>& sources, Style style, std::uint64_t seed);

  /// Runs the next batch under faults. Throws unless it gives the bits and the failures of its items run one by one.
  void run_batch();

  [[nodiscard]] Tally tally() const;

 private:
  using Failures = std::vector<ItemFailure>;

  check::Trial one_by_one(const check::Program& program, int rounds);
  check::Result as_one_batch(const check::Program& program, int rounds, bool in_sets);
  void add_on_sets(const check::Program& program, check::LoadedArrays& loaded, Batch& batch);
  void rebind(const check::Program& program, std::optional<check::LoadedArrays>& loaded, Plan& plan);
  Failures run_plan(Plan& plan, bool is_last_use);

  Backend backend_;
  Style style_;
  Batches batches_;
  Faults faults_;
  check::Random random_;
  Tally tally_;
};

}  // namespace sheaf::soak
