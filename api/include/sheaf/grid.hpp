// The ranks that share a BlockSparse matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "sheaf/backend.hpp"
#include "sheaf/export.hpp"

namespace sheaf {

namespace detail {
class GridState;
}

/// How ranks talk to each other. sheaf/mpi.hpp has the one for MPI, so only another transport needs this class.
///
/// All ranks make the same calls in the same order, each on one thread at a time. A transport that breaks must end the
/// job, since no rank could tell the others.
class Communicator {
 public:
  /// Bytes of any number, in host memory, that go to or come from another rank.
  struct Message {
    int rank = 0;
    std::span<std::byte> bytes;
  };

  /// Messages that travel together. Those between two ranks match in the order in which they were started.
  class Exchange {
   public:
    virtual ~Exchange() = default;
    /// Does not block.
    virtual void start() noexcept = 0;
    /// Moves them along, without blocking.
    virtual void advance() noexcept = 0;
    /// Blocks until this rank's have left and arrived. It may need the other ranks to be in any call of this class.
    virtual void wait() noexcept = 0;
  };

  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const noexcept = 0;
  [[nodiscard]] virtual int size() const noexcept = 0;

  /// The ranks that share this one's memory, with itself.
  [[nodiscard]] virtual int ranks_on_node() const noexcept { return 1; }

  /// Replaces each number by its sum over the ranks, modulo 2^64. Blocks.
  virtual void sum(std::span<std::uint64_t> numbers) noexcept = 0;
  /// Cuts `numbers` into `size()` equal parts, and swaps part r for rank r's part for this rank. Blocks.
  virtual void swap_parts(std::span<std::uint64_t> numbers) noexcept = 0;
  /// Takes the memory that an exchange needs, and sends nothing yet. No message is empty. The exchange borrows their
  /// bytes, and only reads those that it sends.
  [[nodiscard]] virtual std::unique_ptr<Exchange> prepare(std::span<const Message> sends,
                                                          std::span<const Message> receives) = 0;
};

/// A reference-counted handle to ranks that are laid out in rows and columns, each with a backend of its own.
/// mpi::make_grid makes one, and a Backend is a grid of one rank.
///
/// A *collective* call is one that every rank makes, in the same order, on one thread at a time. If it fails on one
/// rank, all throw the same GridError. A grid of one rank throws the error itself, and any thread may use it.
class SHEAF_API Grid {
 public:
  /// Holds nothing; any use throws.
  Grid() = default;
  Grid(const Backend& backend);  // NOLINT(google-explicit-constructor): a backend serves wherever a grid does

  /// Collective. `open` gives this rank's backend. Throws unless all have the same name and instruction set, as their
  /// bits could differ. `rows` must divide the number of ranks; 0 makes the grid as square as it can be.
  Grid(std::shared_ptr<Communicator> communicator, const std::function<Backend()>& open, int rows = 0);

  explicit operator bool() const noexcept { return state_ != nullptr; }

  [[nodiscard]] Backend backend() const;
  /// This rank is in row `rank() / cols()` and column `rank() % cols()`.
  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] int rows() const;
  [[nodiscard]] int cols() const;

  /// What this rank has sent of blocks and entries since the grid was made.
  [[nodiscard]] std::uint64_t bytes_sent() const;

  /// Collective. The sum of the ranks' terms, which is exact until it is rounded, and so the same on all.
  [[nodiscard]] double sum(double term) const;

  /// Collective. Runs `work`, and if that throws on any rank, throws on all. `work` may make collective calls. Put a
  /// program's own steps in it, so that a rank that fails in one does not leave the others waiting. `work` must let
  /// this grid's GridError pass, since the rank that caused it may have left `work` already.
  void together(const std::function<void()>& work) const;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::GridState> state_;
};

}  // namespace sheaf
