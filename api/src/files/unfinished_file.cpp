// A signal handler may take no lock, and may run beside any thread. So the files stand in a list of slots that only
// grows, and whoever takes a Removal out of its slot owns it.
#include "files/unfinished_file.hpp"

#include <unistd.h>

#include <csignal>
#include <memory>
#include <utility>

namespace sheaf::detail {

struct Removal {
  std::string path;
  pid_t process = getpid();

  /// A forked child leaves its parent's files alone.
  void carry_out() const noexcept {
    if (process == getpid()) unlink(path.c_str());
  }
};

namespace {

struct RemovalSlot {
  std::atomic<const Removal*> removal;
  RemovalSlot* next;
};

std::atomic<RemovalSlot*> removal_slots;

void remove_files_and_end(int signal) {
  for (RemovalSlot* slot = removal_slots; slot != nullptr; slot = slot->next) {
    if (const Removal* removal = slot->removal.exchange(nullptr)) removal->carry_out();
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_ending_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
      std::signal(signal, remove_files_and_end);
    }
  }
}

std::atomic<const Removal*>& claim_slot(const Removal* removal) {
  for (RemovalSlot* slot = removal_slots; slot != nullptr; slot = slot->next) {
    const Removal* none = nullptr;
    if (slot->removal.compare_exchange_strong(none, removal)) return slot->removal;
  }
  auto* slot = new RemovalSlot{removal, removal_slots};
  while (!removal_slots.compare_exchange_weak(slot->next, slot)) {
  }
  return slot->removal;
}

}  // namespace

UnfinishedFile::UnfinishedFile(const std::string& path) {
  auto removal = std::make_unique<Removal>();
  removal->path = path;
  slot_ = &claim_slot(removal.get());
  [[maybe_unused]] const Removal* const owned_by_slot = removal.release();
  catch_ending_signals();
}

UnfinishedFile::~UnfinishedFile() {
  if (slot_ == nullptr) return;
  const std::unique_ptr<const Removal> removal(slot_->exchange(nullptr));
  if (removal) removal->carry_out();
}

void UnfinishedFile::keep() noexcept {
  if (slot_ != nullptr) delete std::exchange(slot_, nullptr)->exchange(nullptr);
}

}  // namespace sheaf::detail
