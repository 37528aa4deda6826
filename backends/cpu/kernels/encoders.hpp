// How a kernel file lists its ops. It is compiled once per instruction set, as Highway arranges, and then registers the
// resulting encoders.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "record.hpp"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::cpu {

using plugin::arguments;
using plugin::visit_type;

/// Indexed by InstructionSet. Null for those that the architecture lacks.
using Encoders = std::array<Encoder, 3>;

#define SHEAF_ENCODERS(name) \
  { HWY_CHOOSE_FALLBACK(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name) }

/// For an op that has no SIMD code.
constexpr Encoders for_all_instruction_sets(Encoder encoder) { return {encoder, encoder, encoder}; }

/// How an op takes groups.
struct Groups {
  /// False for an op whose encoder calls `reserve_scratch`, since threads share the encoding of a group.
  bool taken = true;
  std::array<GroupEncoder, 3> encoders{};
  /// For an op whose encoder calls `need_thread_scratch`: the most that it can ask for a member.
  std::array<GroupScratch, 3> most_thread_scratch{};
};

/// Define one at namespace scope for each op. They form a list, which needs no memory and no destructor.
class Registration {
 public:
  Registration(std::uint32_t op, TypeSet types, const Encoders& its_encoders, const Groups& its_groups = {}) noexcept
      : listed(plugin::supported_op(op, types)),
        encoders(its_encoders),
        groups(its_groups),
        next(std::exchange(first, this)) {
    if (groups.taken) listed.flags = SHEAF_TAKES_GROUPS;
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  static inline const Registration* first = nullptr;

  sheaf_op listed;
  Encoders encoders;
  Groups groups;
  const Registration* next;
};

/// Those of a copy within f32 or f64.
extern const Encoders copy_encoders;

}  // namespace sheaf::cpu
