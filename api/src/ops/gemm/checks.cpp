// What the schema of Gram cannot state.
#include "ops/extras.hpp"
#include "sheaf/plugin/arguments.hpp"

namespace sheaf::detail {

void check_gram(const Op& op, const plugin::Item& item) {
  const auto gram = plugin::arguments<schema::Gram>(item);
  if (gram.indices.present() || !gram.weights.present() || gram.weights.rows == gram.table.rows) return;
  op.refuse(item.index(), ErrorCode::invalid_argument,
            "there are {} weights for the table's {} rows; without indices, each row needs one", gram.weights.rows,
            gram.table.rows);
}

}  // namespace sheaf::detail
