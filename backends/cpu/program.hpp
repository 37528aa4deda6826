// A batch compiled for the CPU: streams of records, and where threads may divide them.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "scratch.hpp"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "streamed_bundle.hpp"

namespace sheaf::cpu {

/// A stretch of one stream, which one thread runs in order.
struct Task {
  std::size_t stream;
  std::size_t begin;
  std::size_t end;
};

/// The tasks of one level, which may run side by side.
struct Stage {
  std::size_t first_task;
  std::size_t task_count;
  bool is_shared;            ///< If not, it is too small to be worth waking a thread for.
  std::size_t streamed_end;  ///< Where its streamed bundles end. They start where those of the stage before end.
};

struct Program {
  std::vector<plugin::FlatArray<std::byte>> streams;
  std::vector<Task> tasks;
  std::vector<Stage> stages;
  std::vector<std::unique_ptr<StreamedBundle>> streamed;
  std::vector<plugin::FlatArray<std::byte>> thread_buffers;  ///< For the records of those.
  Scratch scratch;
  RecordMoves moves;
  std::size_t thread_scratch_bytes = 0;
  double operand_bytes = 0;
};

}  // namespace sheaf::cpu
