// What a Grid handle points to, and how its ranks fail together.
//
// Before each step in which they talk, the ranks *agree* that none has failed, and nothing can throw between the two.
// A rank that throws anywhere else unwinds to `together`, and agrees there. That meets the others in their next
// agreement, at the latest the one that ends their own `together`, and so all throw.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sheaf/grid.hpp"
#include "support/access.hpp"

namespace sheaf::detail {

using Message = Communicator::Message;

/// Messages on their way. Its destructor waits for them, so declare it after the memory that they use.
class InFlight {
 public:
  InFlight() = default;
  explicit InFlight(std::unique_ptr<Communicator::Exchange> exchange) : exchange_(exchange.release()) {
    exchange_->start();
  }

  void advance() const {
    if (exchange_) exchange_->advance();
  }
  void wait() { exchange_.reset(); }

 private:
  struct Finish {
    void operator()(Communicator::Exchange* started) const { std::unique_ptr<Communicator::Exchange>(started)->wait(); }
  };
  std::unique_ptr<Communicator::Exchange, Finish> exchange_;
};

class GridState {
 public:
  explicit GridState(Backend backend) : backend_(std::move(backend)) {}
  GridState(std::shared_ptr<Communicator> communicator, const std::function<Backend()>& open, int rows);

  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return size_ / rows_; }
  [[nodiscard]] int ranks_on_node() const { return is_alone() ? 1 : communicator_->ranks_on_node(); }
  [[nodiscard]] bool is_alone() const { return size_ == 1; }
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

  /// A number for a new matrix, by which the ranks can tell that they mean the same one.
  std::uint64_t next_serial() { return is_alone() ? 0 : ++serial_; }

  /// Gives what `work` returns, unless it has thrown on any rank.
  template <class Work>
  auto together(const Work& work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      try {
        work();
      } catch (...) {
        share(std::current_exception());
      }
      agree("end");
    } else {
      decltype(work()) result{};
      together([&] { result = work(); });
      return result;
    }
  }

  // The rest is collective, and belongs inside `together`.

  /// Throws unless all ranks are in this call, with these arguments.
  template <class... Arguments>
  void require_same(std::string_view call, const Arguments&... arguments) {
    if (is_alone()) return;
    std::size_t hash = std::hash<std::string_view>()(call);
    (boost::hash_combine(hash, arguments), ...);
    if (!is_same_on_all(hash))
      fail(ErrorCode::invalid_argument, "{}: the ranks differ in their calls or in their arguments", call);
  }

  /// As in Communicator.
  void sum(std::span<std::uint64_t> numbers);
  void swap_parts(std::span<std::uint64_t> numbers);
  /// Empty messages are left out, and none may be for this rank.
  [[nodiscard]] InFlight send(std::vector<Message> sends, std::vector<Message> receives);

  [[nodiscard]] std::uint64_t total(std::uint64_t number);
  /// NaN if any is.
  [[nodiscard]] double largest(double number);

 private:
  [[nodiscard]] bool is_same_on_all(std::uint64_t hash);
  /// Throws unless all ranks are about to take this step, with this many numbers.
  void agree(std::string_view step, std::size_t numbers = 0, const std::exception_ptr& failure = nullptr);
  [[noreturn]] void share(const std::exception_ptr& failure);
  [[nodiscard]] GridError first_failure(const std::exception_ptr& own, bool all_failed);

  Backend backend_;
  std::shared_ptr<Communicator> communicator_;
  int rank_ = 0;
  int size_ = 1;
  int rows_ = 1;
  std::uint64_t bytes_sent_ = 0;
  std::uint64_t serial_ = 0;
  std::exception_ptr shared_;  // what the last agreement threw
};

inline GridState& state_of(const Grid& grid) { return held(Access::state(grid), "Grid"); }

}  // namespace sheaf::detail
