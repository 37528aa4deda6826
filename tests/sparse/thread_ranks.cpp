// Ranks that are threads of one process. SHEAF_TEST_RANKS lists the sizes of the grids.
#include <algorithm>
#include <barrier>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>

#include "sparse/ranks.hpp"

namespace sheaf::test {
namespace {

using Message = Communicator::Message;

/// A message that has been started on one side. Whoever starts the other side copies it, as late as can be.
struct Posted {
  std::span<std::byte> bytes;
  int* unfinished;
};

struct World {
  explicit World(int ranks) : numbers(ranks), all_here(ranks) {}

  std::vector<std::vector<std::uint64_t>> numbers;
  std::barrier<> all_here;
  std::mutex mutex;
  std::condition_variable copied;
  std::map<std::pair<int, int>, std::deque<Posted>> sends, receives;  // by sender and receiver
};

class ThreadExchange final : public Communicator::Exchange {
 public:
  ThreadExchange(World& world, int rank, std::span<const Message> sends, std::span<const Message> receives)
      : world_(world), rank_(rank), sends_(sends.begin(), sends.end()), receives_(receives.begin(), receives.end()) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): a test that runs out of memory here may end
  void start() noexcept override {
    const std::scoped_lock lock(world_.mutex);
    unfinished_ = static_cast<int>(sends_.size() + receives_.size());
    for (const Message& x : sends_) world_.sends[{rank_, x.rank}].push_back({x.bytes, &unfinished_});
    for (const Message& x : receives_) world_.receives[{x.rank, rank_}].push_back({x.bytes, &unfinished_});
    world_.copied.notify_all();
  }

  void advance() noexcept override {}

  // NOLINTNEXTLINE(bugprone-exception-escape)
  void wait() noexcept override {
    std::unique_lock lock(world_.mutex);
    world_.copied.wait(lock, [&] {
      copy_matches();
      return unfinished_ == 0;
    });
  }

 private:
  void copy_matches() {
    for (auto& [pair, sends] : world_.sends) {
      for (auto& receives = world_.receives[pair]; !sends.empty() && !receives.empty();
           sends.pop_front(), receives.pop_front()) {
        if (sends.front().bytes.size() != receives.front().bytes.size()) std::abort();
        std::ranges::copy(sends.front().bytes, receives.front().bytes.begin());
        --*sends.front().unfinished;
        --*receives.front().unfinished;
        world_.copied.notify_all();
      }
    }
  }

  World& world_;
  int rank_;
  std::vector<Message> sends_, receives_;
  int unfinished_ = 0;
};

class ThreadRank final : public Communicator {
 public:
  ThreadRank(World& world, int rank) : world_(world), rank_(rank) {}

  [[nodiscard]] int rank() const noexcept override { return rank_; }
  [[nodiscard]] int size() const noexcept override { return static_cast<int>(world_.numbers.size()); }

  void sum(std::span<std::uint64_t> numbers) noexcept override {
    with_all(numbers, [&](std::size_t i) {
      std::uint64_t total = 0;
      for (const auto& other : world_.numbers) total += other.at(i);
      return total;
    });
  }

  void swap_parts(std::span<std::uint64_t> numbers) noexcept override {
    const std::size_t part = numbers.size() / size();
    with_all(numbers, [&](std::size_t i) { return world_.numbers[i / part].at(rank_ * part + i % part); });
  }

  [[nodiscard]] std::unique_ptr<Exchange> prepare(std::span<const Message> sends,
                                                  std::span<const Message> receives) override {
    return std::make_unique<ThreadExchange>(world_, rank_, sends, receives);
  }

 private:
  void with_all(std::span<std::uint64_t> numbers, const std::function<std::uint64_t(std::size_t)>& result) {
    world_.numbers[rank_].assign(numbers.begin(), numbers.end());
    world_.all_here.arrive_and_wait();
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = result(i);
    world_.all_here.arrive_and_wait();
  }

  World& world_;
  int rank_;
};

Backend own_backend() { return load_backend("", {.separate = true}); }

void on_ranks(int count, const std::function<void(int, std::shared_ptr<Communicator>)>& work) {
  World world(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    threads.emplace_back([&, rank] {
      INFO("rank ", rank, " of ", count);
      CHECK_NOTHROW(work(rank, std::make_shared<ThreadRank>(world, rank)));
    });
  }
}

TEST_CASE("a grid is as square as it can be, unless its rows are given") {
  on_ranks(6, [](int rank, const std::shared_ptr<Communicator>& ranks) {
    const Grid grid(ranks, backend);
    CHECK(std::vector{grid.rank(), grid.size(), grid.rows(), grid.cols()} == std::vector{rank, 6, 3, 2});
    CHECK(Grid(ranks, backend, 1).cols() == 6);
    check_error(ErrorCode::invalid_argument, {"6 ranks", "4 rows"}, [&] { Grid(ranks, backend, 4); });
    check_error(ErrorCode::invalid_argument, {"differ"}, [&] { Grid(ranks, backend, rank == 2 ? 1 : 2); });
    check_error(ErrorCode::unavailable, {"absent", "rank 5"},
                [&] { Grid(ranks, [&] { return rank == 5 ? load_backend("absent") : backend(); }); });
  });
}

TEST_CASE("ranks whose bits could differ make no grid") {
  if (backend().property("instruction_set") == "scalar") {
    MESSAGE("skipped: the processor has one instruction set");
    return;
  }
  on_ranks(2, [](int rank, const std::shared_ptr<Communicator>& ranks) {
    const auto open = [&] { return rank == 0 ? backend() : load_backend("cpu", {.instruction_set = "scalar"}); };
    check_error(ErrorCode::invalid_argument, {"instruction set"}, [&] { Grid(ranks, open); });
  });
}

}  // namespace

void on_each_grid(const std::function<void(const Grid&)>& work) {
  const char* listed = std::getenv("SHEAF_TEST_RANKS");
  std::istringstream counts(listed != nullptr ? listed : "1,4");
  for (std::string count; std::getline(counts, count, ',');) {
    on_ranks(std::stoi(count), [&](int, const std::shared_ptr<Communicator>& ranks) {
      work(ranks->size() == 1 ? Grid(own_backend()) : Grid(ranks, own_backend));
    });
  }
}

}  // namespace sheaf::test
