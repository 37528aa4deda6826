// The lists that ND4J's six aggregates take, as a caller spells them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace sheaf::detail {

struct Nd4jForm {
  /// The length of a list: what the op reads, and ND4J's limit.
  struct Length {
    std::size_t least = 0;
    std::size_t most = 0;
  };

  /// What ND4J's GPU kernel keeps in shared memory.
  struct GpuKernel {
    std::size_t length_index = 0;  ///< The index argument that gives the length of a row.
    int rows = 0;                  ///< With none, it keeps one element for each thread.
    int spare_bytes = 0;
  };

  // No op takes shapes, and an integer array holds up to plugin::nd4j::max_array_length entries.
  std::size_t max_arguments;
  std::size_t max_arrays = 0;
  Length indices;
  Length reals{};
  std::optional<GpuKernel> gpu{};
};

/// Null unless the op is one of ND4J's.
const Nd4jForm* nd4j_form_of(std::uint32_t number);

}  // namespace sheaf::detail
