// Child processes, and what Linux says about this one.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace sheaf::bench {

void print_error(const char* message) noexcept;

/// Runs `body` in a forked process, so that the heap, threads and generated code of one measurement cannot affect the
/// next. Blocks. False, with the cause on stderr, if it threw or crashed. The caller must not have started threads.
[[nodiscard]] bool run_in_child(const std::function<void()>& body);

/// Sets those of the variables that are unset, and then starts the program again. Returns only if all were set.
void restart_with_defaults(const std::map<std::string, std::string>& variables, char** argv);

/// The value on the first line of the form "key: value".
[[nodiscard]] std::string proc_field(const std::string& path, const std::string& key);

/// A figure of this process's memory, such as "VmRSS" or "VmHWM".
[[nodiscard]] double status_bytes(const std::string& key);

/// Has "VmHWM" start again from the memory that is resident now.
void forget_peak();

/// Without the pages that malloc keeps after they are freed.
[[nodiscard]] double resident_bytes();

/// The most bytes by which the resident memory grows while `body` runs.
[[nodiscard]] double peak_growth(const std::function<void()>& body);

/// Zeroed pages. With MAP_SHARED, the parent sees what a child writes.
[[nodiscard]] std::shared_ptr<void> map_pages(std::size_t bytes, int sharing = MAP_PRIVATE);

/// Zeroed pages, which are huge ones where the system has them.
[[nodiscard]] std::shared_ptr<void> map_huge_pages(std::size_t bytes);

}  // namespace sheaf::bench
