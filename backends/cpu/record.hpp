// A compiled item. A plan is a stream of these, each followed by whatever its kernel needs.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "mover.hpp"
#include "scratch.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/group.hpp"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "thread_scratch.hpp"
#include "threads.hpp"

namespace sheaf::cpu {

struct Context {
  Threads& threads;
  const plugin::Submission& submission;
  const Scratch& scratch;         ///< For the kernels whose encoders called `reserve_scratch`.
  ThreadScratch& thread_scratch;  ///< For the kernels whose encoders called `need_thread_scratch`.
  bool fits_cache;                ///< The plan's operands are few enough that prefetching them would only cost time.
};

/// The base of each op's own record, which is trivially copyable and aligned to 8 bytes.
///
/// A record or an entry may have `void move(Mover& to)`, which gives `to` all of its addresses. A plan of only such
/// records is rebound without being compiled again. Their kernels must not change them.
struct Record {
  using Kernel = void (*)(Record& record, const Context& context);

  Kernel run;
  std::uint32_t bytes;  ///< From this record to the next.
  std::uint32_t item;
};

/// The entries that follow a record, one for each item. They spare like items a record and a call each.
template <class Entry, class Derived>
std::span<Entry> entries_of(Derived& record) {
  return {std::launder(reinterpret_cast<Entry*>(&record + 1)), (record.bytes - sizeof record) / sizeof(Entry)};
}

/// How to move the records of each kernel that a plan has. It never allocates.
class RecordMoves {
 public:
  using Move = void (*)(Record& record, Mover& to);

  /// `move` is null for records that cannot be moved.
  void note(Record::Kernel kernel, Move move) {
    if (std::exchange(latest_, kernel) == kernel || find(kernel) != nullptr) return;
    complete_ &= move != nullptr && count_ < known_.size();
    if (complete_) known_[count_++] = {kernel, move};
  }

  void add(const RecordMoves& other) {
    complete_ &= other.complete_;
    for (const auto& [kernel, move] : std::span(other.known_).first(other.count_)) note(kernel, move);
  }

  [[nodiscard]] bool is_complete() const { return complete_; }
  [[nodiscard]] Move find(Record::Kernel kernel) const {
    for (const auto& [known, move] : std::span(known_).first(count_)) {
      if (known == kernel) return move;
    }
    return nullptr;
  }

 private:
  std::array<std::pair<Record::Kernel, Move>, 32> known_{};
  std::size_t count_ = 0;
  Record::Kernel latest_ = nullptr;
  bool complete_ = true;
};

template <class Derived, class Entry = Derived>
constexpr RecordMoves::Move move_for() {
  if constexpr (!requires(Entry entry, Mover to) { entry.move(to); }) {
    return nullptr;
  } else if constexpr (std::is_same_v<Derived, Entry>) {
    return [](Record& record, Mover& to) { static_cast<Derived&>(record).move(to); };
  } else {
    return [](Record& record, Mover& to) {
      for (Entry& entry : entries_of<Entry>(record)) entry.move(to);
    };
  }
}

/// Writes a plan's records. A reference to one holds until the next `add` or `extend`.
class Recorder {
 public:
  Recorder(const plugin::Batch& batch, Scratch& scratch) : batch_(batch), scratch_(scratch) {}

  [[nodiscard]] const plugin::Batch& batch() const { return batch_; }

  /// Starts a record for the current item. The caller fills the fields that `Derived` adds.
  template <class Derived, class Entry = Derived>
  Derived& add(Record::Kernel kernel) {
    static_assert(alignof(Derived) == 8);
    moves_.note(kernel, move_for<Derived, Entry>());
    open_ = stream_.size();
    auto* record = new (stream_.extend(sizeof(Derived))) Derived;
    static_cast<Record&>(*record) = {kernel, sizeof(Derived), item_};
    return *record;
  }

  /// Lengthens the last record by a multiple of 8 bytes, and returns the first of them.
  void* extend(std::size_t bytes) {
    void* added = stream_.extend(bytes);
    last().bytes += static_cast<std::uint32_t>(bytes);
    return added;
  }

  /// Takes back the last bytes that `extend` gave.
  void retract(std::size_t bytes) {
    stream_.truncate(stream_.size() - bytes);
    last().bytes -= static_cast<std::uint32_t>(bytes);
  }

  /// The last record, if it runs `kernel` and may still take in the current item.
  template <class Derived>
  Derived* open_record(Record::Kernel kernel) {
    return open_ != closed && last().run == kernel ? static_cast<Derived*>(&last()) : nullptr;
  }

  /// Adds an entry to a plain Record that runs `kernel`: the last one, if it is open.
  template <class Entry>
  void add_entry(Record::Kernel kernel, const Entry& entry) {
    const Record* record = open_record<Record>(kernel);
    if (record == nullptr || record->bytes > max_entry_bytes) add<Record, Entry>(kernel);
    new (extend(sizeof entry)) Entry(entry);
  }

  /// True if the current item depends on none of those in the open record.
  [[nodiscard]] bool starts_chain() const { return starts_chain_; }

  /// The next item of the current one's op, if it follows closely.
  [[nodiscard]] std::optional<plugin::Item> next_like(const plugin::Item& item) const {
    if (item.index() >= batch_.size()) return upcoming_;  // it is a member of a group
    for (std::uint32_t next = item.index() + 1; next < std::min(item.index() + 4, batch_.size()); ++next) {
      if (batch_.item(next).op() == item.op() && !batch_.item(next).is_group()) return batch_.item(next);
    }
    return std::nullopt;
  }

  /// The number of a block in Context::scratch that the current item has to itself while it runs.
  std::size_t reserve_scratch(std::size_t bytes) { return scratch_.reserve(chain_, bytes); }

  void add_cost(double cost) { cost_ += cost; }
  void add_bytes(double bytes) { bytes_ += bytes; }
  /// Makes a lease of the plan's scratch at least this long.
  void need_thread_scratch(std::size_t bytes) { thread_scratch_bytes_ = std::max(thread_scratch_bytes_, bytes); }

  // For the plan's compiler.

  void start_chain(std::uint32_t chain) { chain_ = chain; }
  void start_item(std::uint32_t item, bool starts_chain) {
    item_ = item;
    starts_chain_ = starts_chain;
  }
  /// Names the member of a group that comes after the current one.
  void announce(const std::optional<plugin::Item>& upcoming) { upcoming_ = upcoming; }
  /// Makes the present end of the stream a place where running can stop or start, and returns it.
  std::size_t close() {
    open_ = closed;
    return stream_.size();
  }
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] double bytes() const { return bytes_; }
  [[nodiscard]] std::size_t thread_scratch_bytes() const { return thread_scratch_bytes_; }
  [[nodiscard]] const RecordMoves& moves() const { return moves_; }
  plugin::FlatArray<std::byte>& stream() { return stream_; }

 private:
  static constexpr std::size_t closed = -1;
  static constexpr std::uint32_t max_entry_bytes = 1U << 20U;

  Record& last() { return *std::launder(reinterpret_cast<Record*>(&stream_[open_])); }

  const plugin::Batch& batch_;
  Scratch& scratch_;
  plugin::FlatArray<std::byte> stream_;
  RecordMoves moves_;
  std::size_t open_ = closed;
  double cost_ = 0;
  double bytes_ = 0;  // of the operands
  std::size_t thread_scratch_bytes_ = 0;
  std::uint32_t chain_ = 0;
  std::uint32_t item_ = 0;
  bool starts_chain_ = true;
  std::optional<plugin::Item> upcoming_;
};

inline double elements_of(const sheaf_operand& x) { return static_cast<double>(x.rows) * static_cast<double>(x.cols); }

/// Records one item of an op, or nothing if it has no effect.
using Encoder = void (*)(const plugin::Item& item, Recorder& recorder);

/// A Fill with +0 of the very set that a group writes: each of its chains clears the output of that chain, or is empty.
struct Zeroing {
  plugin::GroupMembers& members;
  Encoder encode;
};

/// Records some chains of a group, as its op's Encoder would their members, but faster. It also records `zeroing`,
/// unless that is null, and can mostly make it a part of each chain's first item.
using GroupEncoder = void (*)(plugin::GroupMembers& members, const Zeroing* zeroing, plugin::Range chains,
                              Recorder& recorder);

/// The most thread scratch that any member of the group needs.
using GroupScratch = std::size_t (*)(const plugin::Group& group);

struct OpEncoders {
  Encoder item = nullptr;
  GroupEncoder group = nullptr;                ///< Most ops have none.
  GroupScratch most_thread_scratch = nullptr;  ///< Null if the op needs none.
  bool is_thread_safe = false;                 ///< Threads may call `item` side by side, each with its own Recorder.
};

}  // namespace sheaf::cpu
