// What the schemas of the vector ops cannot state.
#include "ops/extras.hpp"
#include "sheaf/plugin/arguments.hpp"

namespace sheaf::detail {

void check_copy(const Op& op, const plugin::Item& item) {
  const auto [from, to] = plugin::arguments<schema::Copy>(item);
  // Only a DataBuffer's own casts have an integer, and their options have been checked.
  if (!is_complex(from.data_type()) || is_complex(to.data_type()) || !item.integers().empty()) return;
  op.refuse(item.index(), ErrorCode::invalid_argument,
            "from is {} but to is {}, which would lose the imaginary part; cast with the option real_part instead",
            name_of(from.data_type()), name_of(to.data_type()));
}

}  // namespace sheaf::detail
