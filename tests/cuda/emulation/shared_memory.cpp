#include "shared_memory.hpp"

#include "sanitizers.hpp"

namespace sheaf::emulation {

void SharedMemory::begin_block(Bytes variables, std::size_t dynamic_bytes) {
  const Bytes used_pages = pages_.last(round_up(dynamic_bytes, page_size()));
  const Bytes dynamic = pages_.last(round_up(dynamic_bytes, 16));
  dynamic_ = dynamic.data();
  variables_ = variables;
  if (thread_sanitizer()) {
    replace_pages(variables);
    replace_pages(used_pages);
    return;
  }
  forbid(used_pages.data(), used_pages.data() + used_pages.size());
  permit(dynamic_, dynamic_ + dynamic_bytes);
  fill_unseen(variables, unwritten);
  fill_unseen(dynamic, unwritten);
}

void SharedMemory::put_away() {
  saved_.resize(variables_.size());
  copy_unseen(saved_, variables_.data());
}

void SharedMemory::bring_back() {
  if (thread_sanitizer()) replace_pages(variables_);
  copy_unseen(variables_, saved_.data());
}

}  // namespace sheaf::emulation
