// Timing one use, from the caller's arrays to the result, beside a replay and the peers' loops.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "sheaf/sheaf.hpp"
#include "tables.hpp"
#include "timing.hpp"
#include "work.hpp"

namespace sheaf::bench {

/// A caller's description of packed, row-major matrices.
struct BlockArrays {
  std::vector<int> rows;
  std::vector<int> cols;
  std::vector<int> offsets;

  void push_back(int height, int width, int offset);
  [[nodiscard]] Matrices in(const DataBuffer& buffer) const {
    return buffer.matrices({.rows = rows, .cols = cols, .offsets = offsets});
  }
};

/// One use and a replay of the batch that `make` returns. A use makes its sets and its batch, prepares it, runs it and
/// frees it all. From now on, large blocks of the heap come fresh from the system each time.
[[nodiscard]] std::vector<Contender> once_and_replay(const Backend& backend, const std::function<Batch()>& make);

/// A caller's arrays for a Work: one entry for each distinct block, and each product's numbers if any block repeats.
class GemmArrays {
 public:
  explicit GemmArrays(const std::vector<Item>& items);

  [[nodiscard]] each::Gemm as_sets(const DataBuffer& a, const DataBuffer& b, const DataBuffer& c, double beta) const;

 private:
  BlockArrays a_, b_, c_;
  std::vector<int> a_picks_, b_picks_, c_picks_;
};

/// `once_and_replay` for the gemms of these items, as sets.
[[nodiscard]] std::vector<Contender> gemms_as_sets(const Backend& backend, const std::vector<Item>& items,
                                                   const DataBuffer& a, const DataBuffer& b, const DataBuffer& c,
                                                   double beta);

/// A table with a column for each of the peers' libraries.
[[nodiscard]] Cells once_columns(const Cells& libraries);

/// Times the peers, and then Sheaf's one use and its replay, which are the last two contenders. The results have been
/// checked. The target is the least speed of one use beside the best peer.
[[nodiscard]] Cells once_cells(const Cells& libraries, const std::vector<Contender>& contenders, std::size_t items,
                               Target target, int rounds);

/// The same for OpenBLAS, libxsmm and Eigen, with a further target: the most replays that one use may take.
[[nodiscard]] Cells once_columns();
[[nodiscard]] Cells once_cells(const std::vector<Contender>& contenders, std::size_t items, double most_replays,
                               Target target, int rounds);

/// Checks and times the gemms of a Work as sets, beside the peers.
template <class T>
[[nodiscard]] Cells gemms_once(const Work<T>& work, std::vector<Contender> peers, int threads, double most_replays,
                               Target target, int rounds);

}  // namespace sheaf::bench
