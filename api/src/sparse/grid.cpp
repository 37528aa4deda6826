#include "sparse/grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <new>
#include <utility>

#include "sheaf/version.hpp"

namespace sheaf {
namespace detail {
namespace {

constexpr std::string_view host_is_full = "the host is out of memory";

/// An error as it travels. It takes no memory from the heap, since that may be what ran out.
struct Complaint {
  std::int64_t code = 0;
  std::array<char, 4088> message{};

  Complaint() = default;
  Complaint(ErrorCode kind, std::string_view text) : code(static_cast<std::int64_t>(kind)) {
    text.copy(message.data(), message.size() - 1);
  }
};

Complaint complaint_of(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const Error& error) {
  return {error.code(), error.what()};
} catch (const std::bad_alloc&) {
  return {ErrorCode::out_of_memory, host_is_full};
} catch (const std::exception& error) {
  return {ErrorCode::invalid_argument, error.what()};
} catch (...) {
  return {ErrorCode::internal, "an exception that is no std::exception was thrown"};
}

int squarest_rows(int ranks) {
  int cols = static_cast<int>(std::sqrt(ranks));
  while (ranks % cols != 0) --cols;
  return ranks / cols;
}

}  // namespace

GridState::GridState(std::shared_ptr<Communicator> communicator, const std::function<Backend()>& open, int rows)
    : communicator_(std::move(communicator)),
      rank_(held(communicator_, "Communicator").rank()),
      size_(communicator_->size()) {
  together([&] {
    require_same("Grid", rows);
    if (rows < 0 || (rows != 0 && size_ % rows != 0))
      fail(ErrorCode::invalid_argument, "a grid of {} ranks cannot have {} rows", size_, rows);
    rows_ = rows != 0 ? rows : squarest_rows(size_);
    backend_ = open();
    const std::string kind =
        fmt::format("Sheaf {} on {} {}", version(), backend_.name(), backend_.property("instruction_set"));
    if (is_same_on_all(std::hash<std::string>()(kind))) return;
    fail(ErrorCode::invalid_argument,
         "the ranks differ in their version, backend or instruction set, and so would their bits: rank {} has {}; "
         "give all the same SHEAF_BACKEND and SHEAF_CPU_TARGET",
         rank_, kind);
  });
}

void GridState::sum(std::span<std::uint64_t> numbers) {
  agree("sum", numbers.size());
  if (!is_alone()) communicator_->sum(numbers);
}

void GridState::swap_parts(std::span<std::uint64_t> numbers) {
  agree("swap", numbers.size());
  if (!is_alone()) communicator_->swap_parts(numbers);
}

InFlight GridState::send(std::vector<Message> sends, std::vector<Message> receives) {
  if (is_alone()) return {};
  for (auto* messages : {&sends, &receives}) std::erase_if(*messages, [](const Message& x) { return x.bytes.empty(); });
  std::unique_ptr<Communicator::Exchange> exchange = communicator_->prepare(sends, receives);
  agree("send");
  for (const Message& message : sends) bytes_sent_ += message.bytes.size();
  return InFlight(std::move(exchange));
}

std::uint64_t GridState::total(std::uint64_t number) {
  sum({&number, 1});
  return number;
}

double GridState::largest(double number) {
  std::vector<std::uint64_t> all(size_);
  all[rank_] = std::bit_cast<std::uint64_t>(number);
  sum(all);
  for (const std::uint64_t bits : all) {
    const auto other = std::bit_cast<double>(bits);
    if (std::isnan(other) || other > number) number = other;
  }
  return number;
}

bool GridState::is_same_on_all(std::uint64_t hash) { return total(hash) == hash * size_; }

void GridState::agree(std::string_view step, std::size_t numbers, const std::exception_ptr& failure) {
  if (is_alone()) return;
  shared_ = nullptr;
  std::size_t hash = std::hash<std::string_view>()(step);
  boost::hash_combine(hash, numbers);
  std::array<std::uint64_t, 2> sums{failure ? 1U : 0U, hash};
  communicator_->sum(sums);
  const auto [failures, hashes] = sums;
  if (failures == 0 && hashes == hash * size_) return;
  shared_ = std::make_exception_ptr(failures != 0
                                        ? first_failure(failure, std::cmp_equal(failures, size_))
                                        : GridError(ErrorCode::invalid_argument, "the ranks differ in their calls"));
  std::rethrow_exception(shared_);
}

void GridState::share(const std::exception_ptr& failure) {
  if (failure != shared_) agree("end", 0, failure);  // Otherwise the others have it too.
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, std::string(host_is_full));
  }
}

// The ranks find the lowest one that has failed by halving, and its complaint is then the only term of a sum.
GridError GridState::first_failure(const std::exception_ptr& own, bool all_failed) {
  int first = 0;
  for (int step = static_cast<int>(std::bit_floor(static_cast<unsigned>(size_))); step != 0; step /= 2) {
    std::uint64_t below = own && rank_ < first + step ? 1 : 0;
    communicator_->sum({&below, 1});
    if (below == 0) first += step;
  }
  using Words = std::array<std::uint64_t, sizeof(Complaint) / sizeof(std::uint64_t)>;
  auto words = std::bit_cast<Words>(rank_ == first ? complaint_of(own) : Complaint());
  communicator_->sum(words);
  const auto complaint = std::bit_cast<Complaint>(words);
  const std::string_view text = complaint.message.data();
  return {static_cast<ErrorCode>(complaint.code),
          all_failed ? std::string(text) : fmt::format("{} (on rank {})", text, first)};
}

}  // namespace detail

Grid::Grid(const Backend& backend) : state_(std::make_shared<detail::GridState>(backend)) {
  held(detail::Access::state(backend), "Backend");
}

Grid::Grid(std::shared_ptr<Communicator> communicator, const std::function<Backend()>& open, int rows)
    : state_(std::make_shared<detail::GridState>(std::move(communicator), open, rows)) {}

Backend Grid::backend() const { return detail::state_of(*this).backend(); }
int Grid::rank() const { return detail::state_of(*this).rank(); }
int Grid::size() const { return detail::state_of(*this).size(); }
int Grid::rows() const { return detail::state_of(*this).rows(); }
int Grid::cols() const { return detail::state_of(*this).cols(); }
std::uint64_t Grid::bytes_sent() const { return detail::state_of(*this).bytes_sent(); }
void Grid::together(const std::function<void()>& work) const { detail::state_of(*this).together(work); }

}  // namespace sheaf
