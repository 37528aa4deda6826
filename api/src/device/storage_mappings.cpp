// A storage's open mappings, and keeping their mirrors in step with the device.
#include "device/storage.hpp"
#include "support/fail.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {
namespace {

std::atomic<std::int64_t> open_mappings = 0;
std::atomic<std::uint64_t> all_mappings = 0;

}  // namespace

bool Storage::any_mapped() { return open_mappings != 0; }

std::uint64_t Storage::mappings_opened() { return all_mappings; }

void Storage::add_mapping(const MappedRange& range) {
  const std::scoped_lock lock(mutex_);
  if (range.writable) check_writable();
  if (!mappings_) mappings_ = std::make_unique<OpenMappings>(!device().host_addressable());
  const auto refuse = [&](const MappedRange& shared) {
    fail(ErrorCode::invalid_argument,
         "element {} of the root buffer is already mapped for {}; mappings may overlap only if both are for reading",
         shared.offset / element_size_, shared.writable ? "writing" : "reading");
  };
  mappings_->for_each_part(range.bytes(), /*writable=*/true, refuse);
  if (range.writable) mappings_->for_each_part(range.bytes(), /*writable=*/false, refuse);
  if (device().host_addressable()) {
    synchronize(static_cast<std::int64_t>(range.offset / element_size_));
  } else {
    allocation_.read(range.offset, range.host);
  }
  mappings_->add(range);
  mapped_ = true;
  ++open_mappings;
  ++all_mappings;
}

void Storage::remove_mapping(const MappedRange& range) noexcept {
  const auto lock = lock_unless_lost(mutex_);
  if (!lock) return;
  mappings_->remove(range);
  mapped_ = !mappings_->empty();
  --open_mappings;
}

bool Storage::mirrors_meet(const Interval& host) const {
  if (!mirrored()) return false;
  const std::scoped_lock lock(mutex_);
  return mappings_->mirrors_meet(host);
}

void Storage::write_back(const MappedRange& range) {
  const std::scoped_lock lock(mutex_);
  if (mirrored()) send_mirrors(range.offset, range.host.size());
}

void Storage::write_back_all() {
  const std::scoped_lock lock(mutex_);
  if (mirrored()) send_mirrors(0, bytes_of(length_));
}

void Storage::send_mirrors(std::uint64_t offset, std::uint64_t bytes) const {
  mappings_->for_each_part({offset, offset + bytes}, /*writable=*/true,
                           [&](const MappedRange& part) { allocation_.write(part.offset, part.host); });
}

// The source of a write may lie in one of the mirrors, so they take the new bytes from the device.
void Storage::update_mirrors(std::uint64_t offset, std::uint64_t bytes) {
  for (const bool writable : {false, true}) {
    mappings_->for_each_part({offset, offset + bytes}, writable,
                             [&](const MappedRange& part) { allocation_.read(part.offset, part.host); });
  }
}

}  // namespace sheaf::detail
