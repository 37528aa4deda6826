// What an Aggregate tells about itself.
#include <algorithm>

#include "batch/aggregates/nd4j.hpp"
#include "device/device.hpp"
#include "device/storage.hpp"
#include "plan/backend_state.hpp"
#include "sheaf/aggregate.hpp"
#include "support/access.hpp"

namespace sheaf {

Argument::Argument(const Matrix& operand) : operand_(operand) {
  if (detail::Storage* storage = detail::Access::region(operand).storage) storage_ = storage->shared_from_this();
}

RealArgument::RealArgument(const Scalar& scalar) : scalar_(scalar), element_(detail::Access::element(scalar)) {}

namespace detail {
namespace {

/// Null if no argument is present.
const Storage* first_storage(const Aggregate& item) {
  for (const Argument& argument : item.arguments) {
    if (argument) return Access::region(argument.operand()).storage;
  }
  return nullptr;
}

std::int64_t real_size(const Aggregate& item) {
  const Storage* storage = first_storage(item);
  if (storage == nullptr) fail(ErrorCode::invalid_argument, "this {} has no argument to take its type from", item.name);
  return static_cast<std::int64_t>(size_of(storage->type()));
}

/// Null unless ND4J has a GPU kernel for the item's op.
const Nd4jForm* gpu_form_of(const Aggregate& item) {
  const Nd4jForm* form = nd4j_form_of(static_cast<std::uint32_t>(item.op_number()));
  return form != nullptr && form->gpu ? form : nullptr;
}

std::int64_t row_length(const Aggregate& item, const Nd4jForm& form) {
  check_count("index arguments", item.index_arguments.size(), form.indices.least, form.indices.most);
  return AggregateReader(item).index(form.gpu->length_index, "vector_length", 0, buffer_bytes_limit / 32);
}

/// The one element that holds the final result of a dot product.
std::optional<Region> result_element(const Aggregate& item) {
  if (item.name != "aggregate_dot" && item.name != "dot") return std::nullopt;
  const Region elements = AggregateReader(item).elements(2, "the result");
  if (elements.length == 0) fail(ErrorCode::out_of_range, "the third argument of this {} has no element", item.name);
  check_convertible(elements.storage->type(), DataType::f64, {});
  return elements;
}

}  // namespace
}  // namespace detail

OpInfo Aggregate::info() const {
  const detail::Storage* storage = detail::first_storage(*this);
  const detail::OpTable::Entry* entry = storage != nullptr ? storage->device().ops().find(name) : nullptr;
  return entry != nullptr ? entry->info : op_info(name);
}

std::int64_t Aggregate::required_batch_memory() const {
  const OpInfo op = info();
  const std::int64_t integers = 5 + op.max_index_arguments + std::int64_t{op.max_int_arrays} * op.max_int_array_size;
  const std::int64_t addresses = op.max_arguments + op.max_shapes;
  return 512 * (4 * integers + detail::real_size(*this) * op.max_real_arguments + 8 * addresses);
}

int Aggregate::threads_per_instance() const {
  const detail::Nd4jForm* form = detail::gpu_form_of(*this);
  return form != nullptr ? static_cast<int>(std::min<std::int64_t>(detail::row_length(*this, *form), 768)) : 0;
}

std::int64_t Aggregate::shared_memory() const {
  const detail::Nd4jForm* form = detail::gpu_form_of(*this);
  if (form == nullptr) return 0;
  const std::int64_t elements =
      form->gpu->rows != 0 ? form->gpu->rows * detail::row_length(*this, *form) : threads_per_instance();
  return elements * detail::real_size(*this) + form->gpu->spare_bytes;
}

double Aggregate::final_result() const {
  const std::optional<detail::Region> element = detail::result_element(*this);
  if (!element) return kept_result.value_;
  detail::Storage& storage = *element->storage;
  storage.check_readable();
  if (const auto backend = storage.device().backend()) {
    const detail::Interval bytes{storage.address_of(element->start), storage.address_of(element->start + 1)};
    backend->queue.throw_failures_of({storage, bytes}, bytes);
  }
  double value = 0;
  storage.read(element->start, 1, DataType::f64, &value);
  return value;
}

void Aggregate::set_final_result(double value) {
  if (const std::optional<detail::Region> element = detail::result_element(*this)) {
    element->storage->check_writable();
    element->storage->write(element->start, 1, DataType::f64, &value);
    element->storage->set_dirty(true);
  } else {
    kept_result.value_ = value;
  }
}

}  // namespace sheaf
