// Sheaf and its peers on one piece of work: entering them, checking them and reporting their times.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases.hpp"
#include "peers/peers.hpp"
#include "timing.hpp"
#include "work.hpp"

namespace sheaf::bench {

[[nodiscard]] std::string nanoseconds(double seconds);

/// The time and name of the library's fastest form.
[[nodiscard]] std::string library_cell(std::string_view library, const std::vector<Contender>& contenders,
                                       const std::vector<double>& seconds);

/// Replays a plan that is prepared here.
template <class T>
[[nodiscard]] Contender sheaf_replay(const Work<T>& work, int threads);

/// Each loop, run over all items on the calling thread.
[[nodiscard]] std::vector<Contender> on_one_thread(const Loops& loops, std::size_t items);

/// Each loop, with its tasks balanced dynamically over threads. Task i is the items from `bounds[i]` up to
/// `bounds[i + 1]`. The workers are oneTBB's, as Sheaf's are, so neither side's idle workers compete with the other's.
[[nodiscard]] std::vector<Contender> on_threads(const Loops& loops, const std::vector<std::size_t>& bounds,
                                                int threads);

/// Sorts the items by output block and depth, outside the timing, and runs each of `loops_of`'s loops over them.
[[nodiscard]] std::vector<Contender> by_output_block(Work<double> work, int threads,
                                                     Loops (*loops_of)(const Work<double>&, Dispatch) = peer_loops);

/// Throws unless each contender gives exactly the result of the plain loop.
template <class T>
void check(const Work<T>& work, const std::vector<Contender>& contenders);

/// Checks and times the contenders, and gives the cells under `contest_columns`.
template <class T>
[[nodiscard]] Cells contest(const Work<T>& work, const Contender& own, std::vector<Contender> peers, Target target,
                            int rounds);

[[nodiscard]] Cells contest_columns();

/// Adds "NAME f32" and "NAME f64". `measure(zero, rounds)` gets a zero of the type.
template <class Measure>
void add_both_types(Group& group, const std::string& name, Measure measure) {
  group.cases.push_back({name + " f32", [=](int rounds) { return measure(0.0F, rounds); }});
  group.cases.push_back({name + " f64", [=](int rounds) { return measure(0.0, rounds); }});
}

/// Adds the contest of a replay on one thread, over random items that fill `bytes`, in both types.
void add_replay(Group& group, const std::string& name, const Style& style, const Sizes& sizes, std::size_t bytes,
                Target target = {});

}  // namespace sheaf::bench
