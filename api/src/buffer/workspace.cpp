#include "sheaf/workspace.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <utility>

#include "buffer/buffer_state.hpp"
#include "buffer/transfer.hpp"
#include "plan/allocate_on.hpp"
#include "support/access.hpp"

namespace sheaf {
namespace detail {
namespace {

constexpr std::uint64_t alignment = 64;

/// Lets a device run a few scopes behind the host.
constexpr int max_pending_blocks = 4;

void clear(const DataBuffer& buffer) {
  static constexpr std::array<std::byte, size_of(DataType::complex128)> zero{};
  fill(writable(buffer, everything), zero.data());
}

}  // namespace

class WorkspaceState {
 public:
  WorkspaceState(std::shared_ptr<BackendState> backend, std::uint64_t capacity) : backend_(std::move(backend)) {
    take_block(capacity);
  }

  [[nodiscard]] std::uint64_t capacity() const { return block_ ? block_size_ : 0; }
  [[nodiscard]] std::uint64_t used() const { return used_; }
  [[nodiscard]] std::uint64_t spilled() const { return spilled_; }

  void enter() {
    if (open_scopes_ == 0) start_cycle();
    ++open_scopes_;
  }

  void leave() noexcept {
    if (--open_scopes_ == 0) lease_.reset();
  }

  void trim() noexcept {
    lease_.reset();
    block_.reset();
    block_size_ = used_ = spilled_ = 0;
  }

  DataBuffer allocate(DataType type, std::int64_t length, bool zeroed) {
    const std::uint64_t bytes = checked_bytes(type, length);
    const std::uint64_t padded = (bytes + alignment - 1) / alignment * alignment;
    // A buffer without elements has no reason to keep the block alive.
    const bool spills = bytes == 0 || padded > capacity() - used_;
    // The next block replaces the spills, so they stay out of the pool. But a device's heap is the host's memory.
    const AllocationMode mode = backend_->device->host_addressable() ? AllocationMode::heap : AllocationMode::pooled;
    Allocation allocation = spills ? allocate_on(*backend_, bytes, zeroed, mode) : next_slice();
    DataBuffer buffer = buffer_handle(backend_, std::make_shared<Storage>(std::move(allocation), type, length));
    if (zeroed && !spills) clear(buffer);
    (spills ? spilled_ : used_) += padded;
    return buffer;
  }

 private:
  struct Block {
    explicit Block(Allocation allocated) : bytes(std::move(allocated)) {}

    Allocation bytes;
    std::atomic<bool> leased = false;  ///< A scope, or a buffer from one, still uses it. Any thread may end that.
  };

  Allocation next_slice() {
    return with_room_made(*backend_, /*bytes=*/0, [&] { return Allocation::slice(lease_, used_); });
  }

  void start_cycle() {
    const std::uint64_t demand = std::exchange(used_, 0) + std::exchange(spilled_, 0);
    if (block_ && block_->leased) reclaim_or_leave_block();
    if (block_ && block_->bytes.exported()) block_.reset();
    if (demand > block_size_ && limit_has_room(demand - block_size_)) try_block(demand);
    if (!block_) try_block(block_size_);
    if (!block_) return;
    block_->leased = true;
    lease_.reset(&block_->bytes, [block = block_](Allocation* /*bytes*/) { block->leased = false; });
  }

  /// Whether a run or a handle holds the block shows only after a wait, which every so many blocks pay for.
  void reclaim_or_leave_block() {
    if (++blocks_left_ == max_pending_blocks) {
      blocks_left_ = 0;
      backend_->queue.drain();
    }
    if (block_->leased) block_.reset();
  }

  /// A block keeps what spills would have freed, so it may grow only into what the program has never needed.
  [[nodiscard]] bool limit_has_room(std::uint64_t growth) const {
    const MemoryAccount& account = backend_->device->account();
    return growth <= account.limit() - std::min(account.limit(), account.peak());
  }

  void try_block(std::uint64_t size) {
    try {
      take_block(size);
    } catch (const Error& error) {
      // Without a block every request spills, and fails only if it is itself too large.
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
  }

  void take_block(std::uint64_t size) {
    block_.reset();
    if (size != 0) block_ = std::make_shared<Block>(allocate_on(*backend_, size, /*zeroed=*/false));
    block_size_ = size;
  }

  std::shared_ptr<BackendState> backend_;
  std::shared_ptr<Block> block_;
  std::shared_ptr<Allocation> lease_;  // the block's bytes, shared by the open scopes and their buffers
  std::uint64_t block_size_ = 0;       // of the block, or of the one to try for while there is none
  std::uint64_t used_ = 0;
  std::uint64_t spilled_ = 0;
  int open_scopes_ = 0;
  int blocks_left_ = 0;  // to their buffers, since the last wait
};

}  // namespace detail

Workspace::Scope::Scope(std::shared_ptr<detail::WorkspaceState> state) : state_(std::move(state)) {
  held(state_, "Workspace").enter();
}

Workspace::Scope::~Scope() { state_->leave(); }

DataBuffer Workspace::Scope::allocate(DataType type, std::int64_t length) const {
  return state_->allocate(type, length, /*zeroed=*/false);
}

DataBuffer Workspace::Scope::zeros(DataType type, std::int64_t length) const {
  return state_->allocate(type, length, /*zeroed=*/true);
}

Workspace::Workspace(const Backend& backend, std::uint64_t capacity) {
  const auto& state = detail::Access::state(backend);
  held(state, "Backend");
  if (capacity >= detail::buffer_bytes_limit) {
    detail::fail(ErrorCode::out_of_range, "a workspace cannot have {} bytes; it holds less than 2^62", capacity);
  }
  state_ = std::make_shared<detail::WorkspaceState>(state, capacity);
}

Workspace::Scope Workspace::enter() const { return Scope(state_); }

void Workspace::trim() const { held(state_, "Workspace").trim(); }

std::uint64_t Workspace::capacity() const { return held(state_, "Workspace").capacity(); }

std::uint64_t Workspace::used_bytes() const { return held(state_, "Workspace").used(); }

std::uint64_t Workspace::spilled_bytes() const { return held(state_, "Workspace").spilled(); }

}  // namespace sheaf
