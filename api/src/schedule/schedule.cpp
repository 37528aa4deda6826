#include "schedule/schedule.hpp"

#include <optional>
#include <utility>

#include "schedule/arrange.hpp"
#include "schedule/cells.hpp"
#include "schedule/chains.hpp"
#include "schedule/footprints.hpp"
#include "schedule/schedule_ascending.hpp"
#include "schedule/survey.hpp"

namespace sheaf::detail {

Schedule schedule_unordered(std::uint32_t item_count) {
  if (item_count == 0) return {.order = {}, .chain_starts = {}, .level_starts = {0}};
  return {.order = {}, .chain_starts = {}, .level_starts = {0, item_count}};
}

Schedule schedule_sequential(const sheaf_batch& batch, std::span<const std::uint64_t> writes, Search search,
                             std::span<const std::uint8_t> may_change) {
  if (batch.item_count <= 1) return schedule_unordered(batch.item_count);
  const Footprints footprints(batch, writes, may_change);
  if (std::optional<Schedule> schedule = schedule_ascending(footprints)) return std::move(*schedule);
  const auto one_chain = [&] { return Schedule{{}, {0, batch.item_count}, {0, 1}}; };
  if (search == Search::ascending) return one_chain();
  Survey survey(footprints);
  if (std::optional<Schedule> schedule = survey.schedule_sums()) return std::move(*schedule);
  if (search == Search::sums) return one_chain();
  Chains chains = form_chains(Cells(footprints, survey));
  return arrange(std::move(chains));
}

}  // namespace sheaf::detail
