// A step of planning, as a span of the calling thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sheaf::detail {

class TraceFile;

/// The step lasts as long as this object. With a null file, it does nothing.
class TraceStep {
 public:
  TraceStep(TraceFile* file, const char* name, std::size_t items) noexcept : file_(file), name_(name), items_(items) {
    if (file_ != nullptr) start();
  }
  TraceStep(const TraceStep&) = delete;
  TraceStep& operator=(const TraceStep&) = delete;
  ~TraceStep() {
    if (file_ != nullptr) finish();
  }

 private:
  void start() noexcept;
  void finish() const noexcept;

  TraceFile* file_;
  const char* name_;
  std::size_t items_;
  std::uint64_t begin_ = 0;
};

}  // namespace sheaf::detail
