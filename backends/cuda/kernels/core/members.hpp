// The members of a group, as the card reads them.
//
// They have no records. A team that is about to run one reads its sizes and offsets from the sets' columns, and makes
// its record in shared memory, with the encoder that the host uses for an item. The host only finds out how large a
// team each chain needs, and puts like chains side by side.
#pragma once

#include <cstdint>

#include "kernels/core/program.hpp"
#include "sheaf/plugin/abi.h"

namespace sheaf::cuda {

/// A team has at least this many threads, and a slot for one record for each such set of them.
inline constexpr int threads_per_slot = 4;
inline constexpr int record_slot_bytes = 208;
/// Of a block. They follow its teams' own shared memory, and leave each thread less of that.
inline constexpr int all_slot_bytes = block_threads / threads_per_slot * record_slot_bytes;
inline constexpr int max_member_bytes_per_thread = 320;

/// A set, or else `whole` itself.
struct GroupOperand {
  sheaf_column column;
  sheaf_operand whole;
};

/// Its lists are as long as those of any op that a MemberVariant takes.
struct GroupTable {
  GroupOperand operands[3];
  GroupOperand real_sets[2];
  sheaf_real reals[2];  ///< Their addresses are those of a Uniform.
  std::int64_t integers[4];
  Stored<std::uint32_t> order;         ///< As in sheaf_group, and empty where that has null.
  Stored<std::uint32_t> chain_starts;  ///< Likewise.
  std::uint32_t op;
  FailureSlot first_slot;  ///< That of member 0, if the op can fail.
};

/// Of the ops that a MemberVariant takes, only the factorisations and solves can.
constexpr bool members_can_fail(std::uint32_t op) { return op >= SHEAF_OP_CHOLESKY && op <= SHEAF_OP_LU_SOLVE; }

/// What a member, or a chain of them, asks of its team.
struct MemberNeeds {
  static constexpr int time_unit = 64;  ///< In nanoseconds.
  /// As a span: the member needs records, since it is more than one step of one part.
  static constexpr std::uint8_t too_large = 0xFF;

  std::uint16_t time;  ///< 0 if it has no effect.
  std::uint8_t log2_span;
  std::uint8_t shared_units;  ///< Of 16 bytes, for each thread.
};

}  // namespace sheaf::cuda
