#include "thread_scratch.hpp"

#include "threads.hpp"

namespace sheaf::cpu {

ThreadScratch::ThreadScratch(int threads, std::size_t bytes) : pieces_(bytes != 0 ? threads : 0) {
  for (Piece& piece : pieces_) piece.lines = std::make_unique_for_overwrite<Line[]>((bytes + spacing - 1) / spacing);
}

ThreadScratch::Lease::Lease(ThreadScratch& scratch) {
  const std::size_t count = scratch.pieces_.size();
  std::size_t at = count == 1 ? 0 : Threads::place() % count;  // the same piece again is still in this thread's cache
  while (scratch.pieces_[at].taken.exchange(true, std::memory_order_acquire)) at = (at + 1) % count;
  taken_ = &scratch.pieces_[at].taken;
  data_ = scratch.pieces_[at].lines.get();
}

}  // namespace sheaf::cpu
