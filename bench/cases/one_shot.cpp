// Ragged gemms that are used once, so making their sets, adding and preparing all count.
#include <numeric>

#include "cases.hpp"
#include "contest.hpp"
#include "once.hpp"

namespace sheaf::bench {

Group one_shot_cases() {
  Group group{"Ragged gemms used once, ns per item", once_columns(), {}};
  for (const int threads : {1, 2}) {
    add_both_types(group, "once gemm 1..32 256 MB on " + std::to_string(threads), [=](auto zero, int rounds) {
      const auto work = random_work<decltype(zero)>({}, sides(1, 32), streaming_bytes);
      const Loops loops = peer_loops(work, Dispatch::per_item);
      std::vector<std::size_t> bounds(work.items.size() + 1);
      std::iota(bounds.begin(), bounds.end(), 0);
      const auto peers = threads == 1 ? on_one_thread(loops, work.items.size()) : on_threads(loops, bounds, threads);
      return gemms_once(work, peers, threads, 1.15, 1, rounds);
    });
  }
  return group;
}

}  // namespace sheaf::bench
