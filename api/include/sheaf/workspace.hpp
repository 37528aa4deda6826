// Scratch buffers for work that repeats, cut from one block of a backend's memory.
#pragma once

#include <cstdint>
#include <memory>

#include "sheaf/backend.hpp"
#include "sheaf/data_buffer.hpp"
#include "sheaf/export.hpp"

namespace sheaf {

namespace detail {
class WorkspaceState;
}

/// A bump allocator. What does not fit in its block spills to an ordinary buffer, and the next scope grows the block.
///
///     sheaf::Workspace workspace(backend);
///     for (const Step& step : steps) {
///       const auto scope = workspace.enter();
///       const sheaf::DataBuffer scratch = scope.allocate(sheaf::DataType::f32, step.length);
///     }
///
/// A reference-counted handle. It and its scopes belong to one thread at a time; their buffers are like any other.
class SHEAF_API Workspace {
 public:
  /// Hands out buffers from the block. A buffer may outlive its scope, and the workspace. It then keeps the whole block
  /// alive, and the next scope takes a new one; `dup` makes a copy that does not.
  class SHEAF_API Scope {
   public:
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    /// A buffer whose contents are unspecified.
    [[nodiscard]] DataBuffer allocate(DataType type, std::int64_t length) const;
    [[nodiscard]] DataBuffer zeros(DataType type, std::int64_t length) const;

   private:
    friend class Workspace;

    [[gnu::visibility("hidden")]] explicit Scope(std::shared_ptr<detail::WorkspaceState> state);

    std::shared_ptr<detail::WorkspaceState> state_;
  };

  /// Holds nothing; any use throws.
  Workspace() = default;

  /// Allocates the block, in the backend's default mode.
  explicit Workspace(const Backend& backend, std::uint64_t capacity = 0);

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// Starts again at the front of the block, having grown it to all that the last scope asked for, if the memory limit
  /// has room for that above the backend's peak. While a scope is open, a further one joins it instead.
  ///
  /// Now and then it waits for submitted work, so that pending runs hold four of its blocks at most.
  [[nodiscard]] Scope enter() const;

  /// Gives the block back, and forgets what earlier scopes asked for. Buffers stay valid, and an open scope spills.
  void trim() const;

  /// The size of the block, in bytes.
  [[nodiscard]] std::uint64_t capacity() const;

  /// What the latest scope has taken from the block. Each buffer counts as a multiple of 64 bytes.
  [[nodiscard]] std::uint64_t used_bytes() const;
  /// What it has taken from elsewhere, counted in the same way.
  [[nodiscard]] std::uint64_t spilled_bytes() const;

 private:
  std::shared_ptr<detail::WorkspaceState> state_;
};

}  // namespace sheaf
