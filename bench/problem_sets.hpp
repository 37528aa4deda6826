// Problems as Sheaf takes them.
#pragma once

#include <vector>

#include "problems.hpp"
#include "sheaf/sheaf.hpp"

namespace sheaf::bench {

/// What a caller holds before it starts: the buffers, and arrays of the sizes.
class ProblemArrays {
 public:
  /// `to_buffer` gives the buffer for each operand's elements.
  ProblemArrays(const Problems& problems, const auto& to_buffer)
      : buffers{to_buffer(problems.a), to_buffer(problems.b), to_buffer(problems.left), to_buffer(problems.values),
                to_buffer(problems.right)},
        kind_(problems.kind) {
    for (const Problem& item : problems.items) {
      m_.push_back(item.m);
      n_.push_back(item.n);
      k_.push_back(item.k());
    }
  }

  /// Makes the sets, and adds them.
  [[nodiscard]] Batch batch() const {
    const auto set = [](const DataBuffer& buffer, const PerMember& rows, const PerMember& cols) {
      return buffer.matrices({.rows = rows, .cols = cols, .layout = Layout::column_major});
    };
    const auto left = [&] { return set(buffers.left, m_, k_); };
    const auto values = [&] { return set(buffers.values, k_, 1); };
    const auto right = [&] { return set(buffers.right, k_, n_); };
    const Matrices a = set(buffers.a, m_, n_);
    Batch batch;
    if (kind_ == Decomposition::svd) {
      batch.add(each::Svd{.a = a, .s = values(), .u = left(), .vt = right()});
    } else if (kind_ == Decomposition::eigh) {
      batch.add(each::Eigh{.a = a, .values = values(), .vectors = left()});
    } else if (kind_ == Decomposition::least_squares) {
      batch.add(each::LeastSquares{.a = a, .b = set(buffers.b, m_, 1), .x = values()});
    } else {
      batch.add(each::Qr{.a = a, .q = kind_ == Decomposition::qr ? left() : Matrices(), .r = right()});
    }
    return batch;
  }

  PerOperand<DataBuffer> buffers;

 private:
  Decomposition kind_;
  std::vector<int> m_, n_, k_;
};

}  // namespace sheaf::bench
