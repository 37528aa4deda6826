// A storage's flags and names.
#include "device/storage.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

std::atomic<std::uint64_t> made_constant = 0;

}  // namespace

std::uint64_t Storage::constants_made() { return made_constant; }

void Storage::set_constant(bool constant) {
  const std::scoped_lock lock(mutex_);
  if (!constant && frozen_) {
    check_readable();
    fail(ErrorCode::invalid_argument,
         "a cached constant, or a wrap of read-only memory, can never be made writable; write to a dup() of it");
  }
  if (constant && mapped_ && mappings_->any_writable()) {
    fail(ErrorCode::invalid_argument, "the buffer is mapped for writing; end the mapping before making it constant");
  }
  read_only_ = constant;
  if (constant) ++made_constant;
}

void Storage::freeze() {
  const std::scoped_lock lock(mutex_);
  frozen_ = true;
  read_only_ = true;
}

void Storage::set_interned() {
  interned_ = true;
  freeze();
}

void Storage::set_compression(const Compression& compression) {
  compression_ = compression;
  freeze();
}

void Storage::set_shared() {
  const std::scoped_lock lock(mutex_);  // a scatter that began earlier may be writing between its positions
  shared_ = true;
}

void Storage::check_readable() const {
  if (!compression_) return;
  fail(ErrorCode::invalid_argument, "the buffer is compressed; decompress it to reach its {} elements of {}",
       compression_->length, name_of(compression_->type));
}

void Storage::check_writable() const {
  if (!read_only_) return;
  check_readable();
  fail(ErrorCode::invalid_argument, "the buffer is read-only, because it is constant; write to a dup() of it");
}

bool Storage::add_reference(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  return references_.emplace(name).second;
}

bool Storage::remove_reference(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  return references_.erase(std::string(name)) != 0;
}

std::vector<std::string> Storage::references() const {
  const std::scoped_lock lock(mutex_);
  return {references_.begin(), references_.end()};
}

}  // namespace sheaf::detail
