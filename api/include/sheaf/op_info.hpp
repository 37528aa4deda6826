// What an op is called, and which arguments it takes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sheaf/export.hpp"

namespace sheaf {

/// An op's name and number, and the limits on the lists of an Aggregate that uses it.
struct OpInfo {
  std::string name;
  int number = -1;        ///< -1 for a plugin op or host op, which is known by name only.
  int max_arguments = 0;  ///< Buffer operands.
  int max_shapes = 0;
  int max_index_arguments = 0;
  int max_int_arrays = 0;
  int max_int_array_size = 0;
  int max_real_arguments = 0;

  // The names of the arguments, in order. ND4J's aggregates and plugin ops have none.
  std::vector<std::string> operands{};
  std::vector<std::string> integers{};
  std::vector<std::string> reals{};
};

/// Describes one of Sheaf's ops, such as "gemm", or one from register_op. An unknown name is an Error that lists the
/// known ones.
[[nodiscard]] SHEAF_API OpInfo op_info(std::string_view name);

}  // namespace sheaf
