// Many gemms at once, in the form that block-sparse codes hold them.
#pragma once

#include "sheaf/data_buffer.hpp"
#include "sheaf/integers.hpp"
#include "sheaf/operands.hpp"

namespace sheaf {

/// Many gemms in one call to Batch::add. Item i is a Gemm of the `m[i]` x `k[i]` matrix at `a_offsets[i]` and the
/// `k[i]` x `n[i]` matrix at `b_offsets[i]`, into the `m[i]` x `n[i]` matrix at `c_offsets[i]`. Each matrix is packed.
/// The six arrays have one length, and are needed only until Batch::add returns. Set `beta = 1` for items that add into
/// shared blocks.
struct Gemms {
  DataBuffer a;
  DataBuffer b;
  DataBuffer c;
  Integers m;
  Integers n;
  Integers k;
  Integers a_offsets;
  Integers b_offsets;
  Integers c_offsets;
  Scalar alpha = 1;
  Scalar beta = 0;
  /// A block that is stored transposed has the other layout.
  Layout a_layout = Layout::row_major;
  Layout b_layout = Layout::row_major;
  Layout c_layout = Layout::row_major;
};

}  // namespace sheaf
