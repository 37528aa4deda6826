// Takes items through a backend as ops on sets, and through plans that were made for other buffers.
#pragma once

#include <functional>

#include "verify.hpp"

namespace sheaf::check {

/// The same arrays, with every value 0.
Arrays zeroed(Arrays arrays);

/// Makes a batch of a program's items, on its loaded arrays.
using BatchMaker = std::function<Batch(LoadedArrays&, const Program&)>;

/// Prepares the batch on buffers of zeros, and runs it once that plan has been rebound and dropped.
Runner rebound(const BatchMaker& make_batch);

/// The drawn items, which are of native ops, must give the same as ops on sets as they do one at a time. The sets are
/// packed and strided, selected with repeats, transposed, and rebound.
void verify_groups(const Subject& subject, const TypedDraws& draws);

}  // namespace sheaf::check
