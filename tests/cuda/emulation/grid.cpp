// Blocks start in a random order, and by default run one after another. So do a block's warps between two barriers,
// which is the widest skew that a card may show. Within a warp, a random lane runs until it has to wait for others.
//
// With several resident blocks, a warp runs only for a short turn, and then a random warp of a random block goes on.
#include "grid.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "fault.hpp"
#include "fiber.hpp"
#include "sanitizers.hpp"
#include "shared_memory.hpp"
#include "shuffled.hpp"
#include "warp.hpp"

uint3 threadIdx, blockIdx;  // NOLINT(readability-identifier-naming, readability-isolate-declaration)
dim3 blockDim, gridDim;     // NOLINT(readability-identifier-naming, readability-isolate-declaration)

namespace sheaf::emulation {
namespace {

/// Each thread's stack is a mapping of its own, of which a process may have only so many.
constexpr int most_resident_blocks = 64;

std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

uint3 coordinates(std::uint64_t index, dim3 size) {
  return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(index / size.x % size.y),
          static_cast<unsigned>(index / size.x / size.y)};
}

void thread_main();

struct Thread {
  Fiber fiber{thread_main};
  uint3 index{};
  AsyncCopies copies{};
};

struct Barrier {
  const char* file = nullptr;
  int line = 0;
  int votes = 0;
};

/// Runs one block after another, and chooses which of its threads goes on. They are made when first needed, and kept.
class Crew {
 public:
  explicit Crew(Dice& dice) : dice_(dice) {}

  void hire(dim3 size) {
    thread_count_ = static_cast<int>(volume(size));
    warp_count_ = (thread_count_ + Warp::size - 1) / Warp::size;
    for (int i = 0; i < thread_count_; ++i) {
      if (!threads_[i]) threads_[i] = new Thread;
      threads_[i]->index = coordinates(i, size);
    }
  }

  void start_block(uint3 index) {
    block_ = index;
    for (int i = 0; i < warp_count_; ++i) warps_[i].start(std::min(Warp::size, thread_count_ - i * Warp::size));
    begin_round();
  }

  /// Makes a thread that can run the current one. False if all have ended.
  bool choose_thread() {
    if (!find_ready_warp()) return false;
    lane_ = dice_.pick(warp().ready());
    return true;
  }

  /// Lets any warp go on that has yet to reach the barrier.
  void change_warp() {
    if (warp().ready() == 0) return;
    warps_left_ |= 1U << warp_;
    take_warp();
  }

  /// The current thread waits there. Returns the token that orders memory across that barrier.
  OrderToken& reach_barrier(bool vote, const char* file, int line) {
    if (barrier_.file && (barrier_.line != line || (barrier_.file != file && std::strcmp(barrier_.file, file) != 0))) {
      fault("threads of a block wait at different barriers, %s:%d and %s:%d", barrier_.file, barrier_.line, file, line);
    }
    barrier_ = {file, line, barrier_.votes + static_cast<int>(vote)};
    warp().wait_at_barrier(lane_);
    return barrier_orders_[barriers_passed_ % 2];
  }

  [[nodiscard]] int last_votes() const { return last_votes_; }
  [[nodiscard]] uint3 block() const { return block_; }
  [[nodiscard]] SharedMemory& shared() { return shared_; }
  [[nodiscard]] Warp& warp() { return warps_[warp_]; }
  [[nodiscard]] int lane() const { return lane_; }
  [[nodiscard]] Thread& thread() const { return *threads_[warp_ * Warp::size + lane_]; }

 private:
  bool find_ready_warp() {
    while (warp().ready() == 0) {
      if (warp().meeting() != 0) fault("lanes %08x wait for a lane of their mask that never comes", warp().meeting());
      if (warps_left_ != 0) {
        take_warp();
      } else if (barrier_.file) {
        pass_barrier();
      } else {
        return false;
      }
    }
    return true;
  }

  void pass_barrier() {
    last_votes_ = barrier_.votes;
    barrier_ = {};
    ++barriers_passed_;
    for (int i = 0; i < warp_count_; ++i) warps_[i].pass_barrier();
    begin_round();
  }

  void begin_round() {
    warps_left_ = ~0U >> (32 - warp_count_);
    take_warp();
  }

  void take_warp() {
    warp_ = dice_.pick_evenly(warps_left_);
    warps_left_ &= ~(1U << warp_);
  }

  Dice& dice_;
  std::array<Thread*, max_block_threads> threads_{};
  std::array<Warp, max_block_threads / Warp::size> warps_{};
  int thread_count_ = 0;
  int warp_count_ = 0;

  uint3 block_{};
  SharedMemory shared_;
  Barrier barrier_;
  std::array<OrderToken, 2> barrier_orders_{};  // they take turns, like a warp's
  unsigned barriers_passed_ = 0;
  int last_votes_ = 0;

  unsigned warps_left_ = 0;
  int warp_ = 0;
  int lane_ = 0;
};

class Scheduler {
 public:
  void seed(std::uint64_t seed) { dice_.seed(seed); }

  void run(const Grid& grid, const std::byte* parameters) {
    Fiber host;
    host_ = &host;
    grid_ = grid;
    parameters_ = parameters;
    gridDim = grid.blocks;
    blockDim = grid.threads;

    const std::span crews = hire_crews();  // the busy ones come first
    int busy = 0;
    Shuffled order(volume(grid.blocks), dice_);
    for (std::uint64_t waiting = volume(grid.blocks); waiting > 0 || busy > 0;) {
      for (; waiting > 0 && busy < grid.resident_blocks; --waiting) start_block(*crews[busy++], order.next());
      const auto chosen = crews.begin() + (busy > 1 ? dice_.roll() % busy : 0);
      if (give_turn(**chosen)) continue;
      std::rotate(chosen, chosen + 1, crews.end());
      --busy;
    }
    grid_ended_.acquire();
  }

  [[noreturn]] void work() {
    for (;;) {
      turn_began_.acquire();
      grid_.kernel.call(grid_.kernel.function, parameters_);
      grid_ended_.release();
      AsyncCopies& copies = crew_->thread().copies;
      copies.done = copies.issued;
      crew_->warp().exit(crew_->lane());
      yield();
    }
  }

  std::uint64_t meet_warp(WarpOp op, unsigned mask, std::uint64_t value, int source) {
    Warp& warp = crew_->warp();
    const int lane = crew_->lane();
    if ((mask >> lane & 1) == 0) fault("lane %d is not in its own mask %08x", lane, mask);
    // Shuffles and votes do not order memory.
    OrderToken* order = thread_sanitizer() && op == WarpOp::sync ? &warp.order(lane, mask) : nullptr;
    if (order) order->release();
    warp.meet(lane, op, mask, value, source);
    yield();
    if (order) order->acquire();
    return warp.result(lane);
  }

  int meet_block(bool vote, const char* file, int line) {
    OrderToken& order = crew_->reach_barrier(vote, file, line);
    order.release();
    yield();
    order.acquire();
    return crew_->last_votes();
  }

  void before_store() {
    if (interleaved()) yield();
  }

  /// Null outside a kernel.
  [[nodiscard]] Crew* crew() const { return crew_; }
  [[nodiscard]] OrderToken& fences() { return fences_; }

 private:
  /// In a turn, threads yield about this often, so it can end anywhere within one store of a warp.
  static constexpr unsigned yields_per_turn = Warp::size;

  [[nodiscard]] bool interleaved() const { return grid_.resident_blocks > 1; }

  /// ThreadSanitizer sees no race between two blocks that one thread ran, so under it at least two crews alternate.
  std::span<Crew*> hire_crews() {
    if (grid_.resident_blocks < 1 || grid_.resident_blocks > most_resident_blocks) {
      fault("there are %d resident blocks; there must be 1 to %d", grid_.resident_blocks, most_resident_blocks);
    }
    const std::uint64_t wanted = std::max(grid_.resident_blocks, thread_sanitizer() ? 2 : 1);
    const std::span crews(crews_.data(), std::min(wanted, volume(grid_.blocks)));
    for (Crew*& crew : crews) {
      if (!crew) crew = new Crew(dice_);
      crew->hire(grid_.threads);
    }
    return crews;
  }

  void start_block(Crew& crew, std::uint64_t number) {
    crew.shared().begin_block(grid_.kernel.module->shared, grid_.shared_bytes);
    if (interleaved()) crew.shared().put_away();
    crew.start_block(coordinates(number, grid_.blocks));
  }

  /// Returns whether the crew's block has more to do.
  bool give_turn(Crew& crew) {
    crew_ = &crew;
    blockIdx = crew.block();
    if (interleaved()) {
      crew.shared().bring_back();
      crew.change_warp();
    }
    block_ended_ = false;
    turn_began_.release();
    host_->switch_to(choose_next());
    if (interleaved()) crew.shared().put_away();
    crew_ = nullptr;
    return !block_ended_;
  }

  void yield() {
    Fiber& self = crew_->thread().fiber;
    if (!interleaved()) return self.switch_to(choose_next());
    self.switch_to(dice_.roll() % yields_per_turn == 0 ? *host_ : choose_next());
    turn_began_.acquire();
  }

  /// A thread of the current block. When all have ended, the host is next.
  Fiber& choose_next() {
    block_ended_ = !crew_->choose_thread();
    if (block_ended_) return *host_;
    threadIdx = crew_->thread().index;
    return crew_->thread().fiber;
  }

  Dice dice_;
  std::array<Crew*, most_resident_blocks> crews_{};
  OrderToken turn_began_;
  OrderToken grid_ended_;
  OrderToken fences_;

  Fiber* host_ = nullptr;
  Grid grid_{};
  const std::byte* parameters_ = nullptr;
  Crew* crew_ = nullptr;
  bool block_ended_ = false;
};

Scheduler& scheduler = *new Scheduler;  // its fibers never end

void thread_main() { scheduler.work(); }

Scheduler& running() {
  if (!scheduler.crew()) fault("host code called a device function");
  return scheduler;
}

}  // namespace

void run_grid(const Grid& grid, const std::byte* parameters) { scheduler.run(grid, parameters); }
void seed_thread_order(std::uint64_t seed) { scheduler.seed(seed); }

void* dynamic_shared_memory() { return running().crew()->shared().dynamic(); }
int lane() { return running().crew()->lane(); }
AsyncCopies& async_copies() { return running().crew()->thread().copies; }

std::uint64_t meet_warp(WarpOp op, unsigned mask, std::uint64_t value, int source) {
  return running().meet_warp(op, mask, value, source);
}

int meet_block(bool vote, const char* file, int line) { return running().meet_block(vote, file, line); }

void before_store() { running().before_store(); }

// What a thread wrote before a fence is ordered before whatever follows a later atomic operation, in any thread. That
// is more than a card promises, but ThreadSanitizer cannot tell which atomic operation saw which.
void fence() { running().fences().release(); }
void after_atomic() { running().fences().acquire(); }

void kernel_fault(const char* message) { fault("%s", message); }

}  // namespace sheaf::emulation
