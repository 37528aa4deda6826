// When a process may call CUDA: not after a fork from one that has started it, and not once it has begun to exit.
#pragma once

namespace sheaf::cuda {

/// Call it as soon as the driver has answered, which is what starts it.
void note_cuda_started();

[[nodiscard]] bool process_may_call_cuda() noexcept;

/// Throws `unavailable`, with the reason, if it may not.
void check_process();

}  // namespace sheaf::cuda
