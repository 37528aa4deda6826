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
const Storage* first_storage(const AggregateView& item) {
  for (const Argument& argument : item.arguments) {
    if (argument) return Access::region(argument.operand()).storage;
  }
  return nullptr;
}

std::int64_t real_size(const AggregateView& item) {
  const Storage* storage = first_storage(item);
  if (storage == nullptr) fail(ErrorCode::invalid_argument, "this {} has no argument to take its type from", item.name);
  return static_cast<std::int64_t>(size_of(storage->type()));
}

/// Null unless ND4J has a GPU kernel for the item's op.
const Nd4jForm* gpu_form_of(const AggregateView& item) {
  const Nd4jForm* form = nd4j_form_of(static_cast<std::uint32_t>(info_of(item).number));
  return form != nullptr && form->gpu ? form : nullptr;
}

std::int64_t row_length(const AggregateView& item, const Nd4jForm& form) {
  check_count("index arguments", item.index_arguments.size(), form.indices.least, form.indices.most);
  return AggregateReader(item).index(form.gpu->length_index, "vector_length", 0, buffer_bytes_limit / 32);
}

/// The one element that holds the final result of a dot product.
std::optional<Region> result_element(const AggregateView& item) {
  if (item.name != "aggregate_dot" && item.name != "dot") return std::nullopt;
  const Region elements = AggregateReader(item).elements(2, "the result");
  if (elements.length == 0) fail(ErrorCode::out_of_range, "the third argument of this {} has no element", item.name);
  check_convertible(elements.storage->type(), DataType::f64, {});
  return elements;
}

}  // namespace

OpInfo info_of(const AggregateView& item) {
  const Storage* storage = first_storage(item);
  const OpTable::Entry* entry = storage != nullptr ? storage->device().ops().find(item.name) : nullptr;
  return entry != nullptr ? entry->info : op_info(item.name);
}

std::int64_t batch_memory_of(const AggregateView& item) {
  const OpInfo op = info_of(item);
  const std::int64_t integers = 5 + op.max_index_arguments + std::int64_t{op.max_int_arrays} * op.max_int_array_size;
  const std::int64_t addresses = op.max_arguments + op.max_shapes;
  return 512 * (4 * integers + real_size(item) * op.max_real_arguments + 8 * addresses);
}

int threads_of(const AggregateView& item) {
  const Nd4jForm* form = gpu_form_of(item);
  return form != nullptr ? static_cast<int>(std::min<std::int64_t>(row_length(item, *form), 768)) : 0;
}

std::int64_t shared_memory_of(const AggregateView& item) {
  const Nd4jForm* form = gpu_form_of(item);
  if (form == nullptr) return 0;
  const std::int64_t elements = form->gpu->rows != 0 ? form->gpu->rows * row_length(item, *form) : threads_of(item);
  return elements * real_size(item) + form->gpu->spare_bytes;
}

std::optional<double> read_result(const AggregateView& item) {
  const std::optional<Region> element = result_element(item);
  if (!element) return std::nullopt;
  element->storage->check_readable();
  if (const auto backend = element->storage->device().backend()) {
    const Interval bytes{element->storage->address_of(element->start),
                         element->storage->address_of(element->start + 1)};
    backend->queue.throw_failures_of({*element->storage, bytes}, bytes);
  }
  double value = 0;
  element->storage->read(element->start, 1, DataType::f64, &value);
  return value;
}

bool write_result(const AggregateView& item, double value) {
  const std::optional<Region> element = result_element(item);
  if (!element) return false;
  element->storage->check_writable();
  element->storage->write(element->start, 1, DataType::f64, &value);
  element->storage->set_dirty(true);
  return true;
}

}  // namespace detail
}  // namespace sheaf
