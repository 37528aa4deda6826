// Turns a scheduled batch into records.
#pragma once

#include <span>

#include "program.hpp"
#include "record.hpp"
#include "threads.hpp"

namespace sheaf::cpu {

/// `encoders` is indexed by op number. The threads share the work of large groups, and are as many as will run it.
Program compile_program(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Threads& threads);

}  // namespace sheaf::cpu
