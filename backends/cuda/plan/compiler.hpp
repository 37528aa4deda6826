// From a scheduled batch to records and launches. Nothing here touches the card.
#pragma once

#include <span>

#include "context.hpp"
#include "kernels/recorder.hpp"
#include "plan_launches.hpp"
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
