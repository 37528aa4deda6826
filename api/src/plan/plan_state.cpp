#include "plan/plan_state.hpp"

#include <utility>

#include "plan/allocate_on.hpp"
#include "schedule/schedule.hpp"
#include "support/fail.hpp"
#include "support/reentry.hpp"

namespace sheaf::detail {

PlanState::PlanState(std::shared_ptr<Device> device, const BatchBuilder& batch, Ordering ordering)
    : device_(std::move(device)),
      storages_(batch.storages().list()),
      shapes_(batch.shape_entries()),
      size_(batch.size()) {
  Validated valid = validate(batch, *device_);
  outputs_ = std::move(valid.outputs);
  host_calls_ = std::move(valid.host_calls);

  std::vector<sheaf_memory> buffers;
  buffers.reserve(storages_.size());
  for (const auto& storage : storages_) buffers.push_back(storage->memory());
  sheaf_batch arrays = batch.arrays();
  if (valid.renumbered.size() != 0) arrays.items = valid.renumbered.data();
  if (host_calls_) arrays.host_function = host_calls_->for_plugin();
  arrays.buffers = buffers.data();
  arrays.buffer_count = static_cast<std::uint32_t>(buffers.size());
  if (valid.can_fail) written_ = std::make_shared<WrittenBytes>(arrays, std::span(valid.masks.data(), size_));

  const Schedule schedule = ordering == Ordering::unordered
                                ? schedule_unordered(arrays.item_count)
                                : schedule_sequential(arrays, {valid.masks.data(), size_}, device_->one_at_a_time());
  arrays.schedule = schedule.view();
  compiled_ = device_->compile(arrays);
}

void PlanState::check_buffers() const {
  check_writable();
  if (!allow_mapped_ && Storage::any_mapped()) check_not_mapped();
}

void PlanState::check_writable() const {
  const std::uint64_t made = Storage::constants_made();
  if (made == constants_seen_) return;
  for (const Output& output : outputs_) output.check_writable();
  constants_seen_ = made;
}

void PlanState::check_not_mapped() const {
  const std::uint64_t opened = Storage::mappings_opened();
  if (opened == mappings_seen_) return;
  for (const auto& storage : storages_) {
    if (!storage->mapped()) continue;
    fail(ErrorCode::invalid_argument,
         "the batch uses a buffer that is mapped ({} elements of {}, tracking id {}); end every mapping of it and of "
         "its views first",
         storage->length(), name_of(storage->type()), storage->tracking_id());
  }
  mappings_seen_ = opened;
}

std::shared_ptr<PlanState> plan_on(BackendState& backend, const BatchBuilder& batch, Ordering ordering) {
  return with_room_made(backend, /*bytes=*/0,
                        [&] { return make_shared_outliving_runs<PlanState>(backend.device, batch, ordering); });
}

void run_own_items(BackendState& backend, const BatchBuilder& batch) {
  std::shared_ptr<PlanState> plan = plan_on(backend, batch, Ordering::unordered);
  plan->allow_mapped_buffers();
  std::vector<ItemFailure> failures = backend.queue.run_and_report(std::move(plan));
  if (!failures.empty()) throw ItemError(std::move(failures));
}

}  // namespace sheaf::detail
