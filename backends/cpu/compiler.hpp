// Turns a scheduled batch into records.
#pragma once

#include <span>

#include "program.hpp"
#include "record.hpp"
#include "threads.hpp"

namespace sheaf::cpu {

/// `encoders` is indexed by op number. `threads` share the work of large groups and levels, and `runners` will run the
/// program.
Program compile_program(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Threads& threads,
                        int runners);

}  // namespace sheaf::cpu
