// From a scheduled batch to records and launches. Nothing here touches the card.
#pragma once

#include <span>

#include "kernels/core/recorder.hpp"
#include "plan/launches.hpp"
#include "runtime/context.hpp"
#include "sheaf/plugin/batch.hpp"

namespace sheaf::cuda {

struct Program {
  Recording recording;
  LaunchTables tables;
};

/// `encoders` is indexed by op number.
[[nodiscard]] Program compile_program(const plugin::Batch& batch, std::span<const Encoder> encoders,
                                      const Context& context);

}  // namespace sheaf::cuda
