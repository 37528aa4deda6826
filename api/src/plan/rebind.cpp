#include "plan/rebind.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "batch/storage_set.hpp"
#include "sets/set_state.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {
namespace {

template <class... Args>
[[noreturn]] void refuse_rebinding(std::size_t pair, ErrorCode code, fmt::format_string<const Args&...> format,
                                   const Args&... args) {
  fail(code, "cannot rebind pair {}: {}", pair, fmt::format(format, args...));
}

Interval addresses_of(const Region& region) {
  return {region.storage->address_of(region.start), region.storage->address_of(region.start + region.length)};
}

/// One pair of buffers, and what the plan has in it.
struct Move {
  std::size_t pair;
  Region from;
  Region to;
  Interval old_bytes = addresses_of(from);
  std::uint64_t shift = addresses_of(to).begin - old_bytes.begin;  ///< Modulo 2^64.
  Interval used{};                                                 ///< In new addresses.
  bool is_written = false;
};

Move move_of(std::size_t pair, const Rebinding& buffers, const Device& device) {
  if (!buffers.from || !buffers.to) refuse_rebinding(pair, ErrorCode::invalid_argument, "a DataBuffer is empty");
  const Move move{pair, region_of(buffers.from), region_of(buffers.to)};
  const Storage& to = *move.to.storage;
  if (&to.device() != &device) {
    refuse_rebinding(pair, ErrorCode::invalid_argument, "the new buffer is one of {}",
                     to.device().told_apart_from(device));
  }
  if (to.compression() != nullptr) refuse_rebinding(pair, ErrorCode::invalid_argument, "the new buffer is compressed");
  if (to.type() != move.from.storage->type()) {
    refuse_rebinding(pair, ErrorCode::invalid_argument, "the old buffer holds {}, but the new one {}",
                     name_of(move.from.storage->type()), name_of(to.type()));
  }
  return move;
}

/// Addresses that operands with one shift use. Operands with equal shifts overlap just as the schedule saw them.
struct AddressClaim {
  Interval bytes;
  std::uint64_t shift;
  bool is_written;
  std::optional<std::size_t> pair;  ///< None for an operand that stays.
};

/// Refuses a run of overlapping claims in which shifts differ and anything is written.
void check_claims_apart(std::vector<AddressClaim> claims) {
  std::ranges::sort(claims, {}, [](const AddressClaim& claim) { return claim.bytes.begin; });
  for (auto first = claims.begin(), last = first; first != claims.end(); first = last) {
    for (std::uint64_t end = first->bytes.end; last != claims.end() && last->bytes.begin < end; ++last) {
      end = std::max(end, last->bytes.end);
    }
    const auto other =
        std::find_if(first, last, [&](const AddressClaim& claim) { return claim.shift != first->shift; });
    if (other == last || std::none_of(first, last, [](const AddressClaim& claim) { return claim.is_written; }))
      continue;
    refuse_rebinding(first->pair.value_or(other->pair.value_or(0)), ErrorCode::invalid_argument,
                     "its operands would overlap others that they did not before, and the plan writes there; prepare a "
                     "new batch for such buffers");
  }
}

class Rebinder {
 public:
  Rebinder(const Work& work, Placement now, const std::vector<Rebinding>& buffers, const Device& device)
      : work_(work), now_(std::move(now)), device_(device), moves_by_buffer_(now_.storages.size()) {
    for (std::size_t pair = 0; pair < buffers.size(); ++pair) moves_.push_back(move_of(pair, buffers[pair], device));
    find_buffers();
  }

  Rebound run() && { return moves_whole_buffers() ? move_buffers() : Rebound{move_operands()}; }

 private:
  /// True if each old buffer is all of its storage, each new one is as long, and no two of the plan's buffers meet or
  /// share a storage, before or after. Then whatever held for the operands still does, and none need be looked at.
  [[nodiscard]] bool moves_whole_buffers() const {
    std::vector<Interval> before;
    std::vector<Interval> after;
    for (std::size_t buffer = 0; buffer < now_.storages.size(); ++buffer) {
      const Storage* storage = now_.storages[buffer].get();
      for (const Move& move : moves_by_buffer_[buffer]) {
        if (move.from.length < std::max<std::int64_t>(storage->length(), 1) || move.to.length < move.from.length) {
          return false;
        }
      }
      if (storage == now_.scratch.get()) continue;
      before.push_back(storage->addresses());
      after.push_back(
          (moves_by_buffer_[buffer].empty() ? storage : moves_by_buffer_[buffer][0].to.storage)->addresses());
    }
    return are_apart(std::move(before)) && are_apart(std::move(after));
  }

  Rebound move_buffers() {
    std::vector<sheaf_move> moves;
    now_.shifts.resize(now_.storages.size());
    for (std::size_t buffer = 0; buffer < now_.storages.size(); ++buffer) {
      for (const Move& move : moves_by_buffer_[buffer]) {
        moves.push_back({move.old_bytes.begin, move.old_bytes.end, move.shift});
        now_.shifts[buffer] += move.shift;
        now_.storages[buffer] = move.to.storage->shared_from_this();
      }
    }
    for (Output& output : now_.outputs) {
      const auto move = std::ranges::lower_bound(moves_, output.storage->tracking_id(), {},
                                                 [](const Move& x) { return x.from.storage->tracking_id(); });
      if (move == moves_.end() || move->from.storage != output.storage) continue;
      output.storage = move->to.storage;
      if (!output.bytes.empty()) output.bytes = {output.bytes.begin + move->shift, output.bytes.end + move->shift};
    }
    std::ranges::sort(moves, {}, &sheaf_move::begin);
    return {std::move(now_), std::move(moves)};
  }

  Placement move_operands() {
    work_.apply_shifts(now_);
    arrays_ = work_.view(now_);
    std::ranges::copy_n(arrays_.operands, arrays_.operand_count, moved_.operands.extend(arrays_.operand_count));
    std::ranges::copy_n(arrays_.reals, arrays_.real_count, moved_.reals.extend(arrays_.real_count));
    for (std::uint32_t index = 0; index < arrays_.item_count; ++index) move_item(index);
    for (const Move& move : moves_) check_length(move);
    check_aliasing();
    result_.storages = storages_.list();
    result_.scratch = now_.scratch;
    result_.arguments = std::make_shared<const MovedArguments>(std::move(moved_));
    return std::move(result_);
  }

  /// Sorts the moves, and notes those of each of the plan's buffers.
  void find_buffers() {
    std::ranges::sort(moves_, {},
                      [](const Move& x) { return std::tuple(x.from.storage->tracking_id(), x.old_bytes.begin); });
    std::unordered_map<const Storage*, std::size_t> numbers;
    for (std::size_t i = 0; i < now_.storages.size(); ++i) numbers[now_.storages[i].get()] = i;
    for (Move& move : moves_) {
      const auto found = numbers.find(move.from.storage);
      if (found == numbers.end())
        refuse_rebinding(move.pair, ErrorCode::invalid_argument, "the plan does not use the old buffer");
      std::span<Move>& own = moves_by_buffer_[found->second];
      if (!own.empty() && own.back().old_bytes.end > move.old_bytes.begin) {
        refuse_rebinding(move.pair, ErrorCode::invalid_argument, "its old buffer overlaps that of pair {}",
                         own.back().pair);
      }
      own = {own.empty() ? &move : own.data(), own.size() + 1};
    }
  }

  void move_item(std::uint32_t index) {
    const sheaf_item& item = arrays_.items[index];
    for (std::uint32_t i = 0; i < item.operand_count; ++i) {
      sheaf_operand& operand = moved_.operands[item.first_operand + i];
      const bool written = has_bit(work_.writes()[index], i);
      if (operand.type != 0) move_argument(operand, bounds_of(operand), written);
      if (written) note_output(index, i, operand);
    }
    for (sheaf_real& real : std::span(moved_.reals.data() + item.first_real, item.real_count)) {
      if (real.address != 0) move_argument(real, bytes_of(real), false);
    }
  }

  static Interval bytes_of(const sheaf_real& real) {
    return {real.address, real.address + size_of(static_cast<DataType>(real.type))};
  }

  /// Null if these bytes of the buffer stay. An operand with no elements follows any move of its buffer.
  [[nodiscard]] Move* move_for(std::uint32_t buffer, const Interval& bytes) const {
    const std::span<Move> own = moves_by_buffer_[buffer];
    if (bytes.empty()) return own.empty() ? nullptr : own.data();
    const auto move = std::ranges::upper_bound(own, bytes.begin, {}, [](const Move& x) { return x.old_bytes.end; });
    if (move == own.end() || !move->old_bytes.meets(bytes)) return nullptr;
    if (hull_of(move->old_bytes, bytes) == move->old_bytes) return &*move;
    refuse_rebinding(move->pair, ErrorCode::invalid_argument, "an operand or a set lies only partly in the old buffer");
  }

  template <class Argument>
  void move_argument(Argument& argument, const Interval& bytes, bool written) {
    Move* move = move_for(argument.buffer, bytes);
    argument.buffer = storages_.index_of(move != nullptr ? *move->to.storage : *now_.storages[argument.buffer]);
    if (move == nullptr || bytes.empty()) return;
    argument.address += move->shift;
    move->used = hull_of(move->used, {bytes.begin + move->shift, bytes.end + move->shift});
    move->is_written |= written;
  }

  void note_output(std::uint32_t index, std::uint32_t which, const sheaf_operand& operand) {
    if (operand.buffer >= output_numbers_.size()) output_numbers_.resize(storages_.list().size());
    std::uint32_t& number = output_numbers_[operand.buffer];
    if (number == 0) {
      const Op& op = work_.op_of({arrays_, index}, device_);
      result_.outputs.push_back({storages_.list()[operand.buffer].get(), &op, index, which});
      number = static_cast<std::uint32_t>(result_.outputs.size());
    }
    result_.outputs[number - 1].bytes = hull_of(result_.outputs[number - 1].bytes, bounds_of(operand));
  }

  static void check_length(const Move& move) {
    const Interval room = addresses_of(move.to);
    if (move.used.end <= room.end) return;
    refuse_rebinding(move.pair, ErrorCode::out_of_range, "the plan uses {} elements, but the new buffer has only {}",
                     (move.used.end - room.begin) / size_of(move.to.storage->type()), move.to.length);
  }

  void check_aliasing() const {
    std::vector<AddressClaim> claims;
    for (const Move& move : moves_) {
      if (!move.used.empty()) claims.push_back({move.used, move.shift, move.is_written, move.pair});
    }
    add_stayers(claims);
    check_claims_apart(std::move(claims));
  }

  /// Adds the operands that stay where they are, and that a moved one may have come to overlap. Mostly the new buffers
  /// lie apart from all the plan's others, and then no operand is looked at.
  void add_stayers(std::vector<AddressClaim>& claims) const {
    std::vector<Interval> taken;
    taken.reserve(claims.size());
    for (const AddressClaim& claim : claims) taken.push_back(claim.bytes);
    std::ranges::sort(taken, {}, &Interval::begin);
    std::uint64_t end = 0;
    for (Interval& bytes : taken) bytes.end = end = std::max(end, bytes.end);  // so that the ends are in order too
    const auto is_taken = [&](const Interval& bytes) {
      const auto first = std::ranges::upper_bound(taken, bytes.begin, {}, &Interval::end);
      return !bytes.empty() && first != taken.end() && first->begin < bytes.end;
    };
    const auto is_near = [&](const auto& storage) { return is_taken(storage->addresses()); };
    if (std::ranges::none_of(now_.storages, is_near)) return;

    const auto add = [&](std::uint32_t buffer, const Interval& bytes, bool written) {
      if (is_taken(bytes) && move_for(buffer, bytes) == nullptr) claims.push_back({bytes, 0, written, std::nullopt});
    };
    for (std::uint32_t index = 0; index < arrays_.item_count; ++index) {
      const plugin::Item item(arrays_, index);
      for (std::size_t i = 0; i < item.operands().size(); ++i) {
        add(item.operands()[i].buffer, bounds_of(item.operands()[i]), has_bit(work_.writes()[index], i));
      }
      for (const sheaf_real& real : item.reals())
        add(real.buffer, real.address != 0 ? bytes_of(real) : Interval{}, false);
    }
  }

  const Work& work_;
  Placement now_;
  const Device& device_;
  sheaf_batch arrays_{};
  std::vector<Move> moves_;
  std::vector<std::span<Move>> moves_by_buffer_;  // each in the order of its addresses
  StorageSet storages_;
  std::vector<std::uint32_t> output_numbers_;  // by new buffer, from 1; 0 if it is not written
  MovedArguments moved_;
  Placement result_;
};

}  // namespace

Rebound rebound(const Work& work, const Placement& now, const std::vector<Rebinding>& buffers, const Device& device) {
  return Rebinder(work, now, buffers, device).run();
}

}  // namespace sheaf::detail
