// Moves the addresses in a record to other buffers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cpu {

/// It belongs to one thread.
class Mover {
 public:
  /// The moves ascend, and must outlive it.
  explicit Mover(std::span<const sheaf_move> moves) : moves_(moves) {}

  /// Takes addresses, pointers, matrices, operands and reals. A field mostly lies in the buffer that it did in the
  /// record before, so each place in the call remembers its own.
  template <class... Fields>
  void operator()(Fields&... fields) {
    static_assert(sizeof...(Fields) <= std::tuple_size_v<decltype(recent_)>);
    sheaf_move* recent = recent_.data();
    (move(fields, *recent++), ...);
  }

 private:
  void move(std::uint64_t& address, sheaf_move& recent) const {
    if (address == 0) return;
    if (address < recent.begin || address >= recent.end) recent = around(address);
    address += recent.shift;
  }

  template <class T>
  void move(T*& pointer, sheaf_move& recent) const {
    auto address = reinterpret_cast<std::uint64_t>(pointer);
    move(address, recent);
    pointer = reinterpret_cast<T*>(address);
  }

  template <class T>
  void move(plugin::StridedMatrix<T>& matrix, sheaf_move& recent) const {
    move(matrix.data, recent);
  }
  void move(sheaf_operand& operand, sheaf_move& recent) const { move(operand.address, recent); }
  void move(sheaf_real& real, sheaf_move& recent) const { move(real.address, recent); }

  /// The move that holds the address, or else the gap between two, which has no shift.
  [[nodiscard]] sheaf_move around(std::uint64_t address) const {
    const auto next = std::ranges::upper_bound(moves_, address, {}, &sheaf_move::end);
    if (next != moves_.end() && next->begin <= address) return *next;
    return {next != moves_.begin() ? next[-1].end : 0, next != moves_.end() ? next->begin : UINT64_MAX, 0};
  }

  std::span<const sheaf_move> moves_;
  std::array<sheaf_move, 5> recent_{};
};

}  // namespace sheaf::cpu
