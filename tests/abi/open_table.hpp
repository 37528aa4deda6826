// A plugin driven through its C table, with no libsheaf.so in between.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/plugin/abi.h"

namespace sheaf::test {

/// Opens the plugin file that SHEAF_TEST_PLUGIN names. Releases its buffers and the backend at the end.
class OpenTable {
 public:
  OpenTable();
  OpenTable(const OpenTable&) = delete;
  OpenTable& operator=(const OpenTable&) = delete;
  ~OpenTable();

  /// Ends the test, with the message in `error`, unless `code` is SHEAF_OK.
  void ok(sheaf_code code) const;

  /// Frees `memory` at the end.
  sheaf_memory keep(sheaf_memory memory);

  sheaf_memory upload(std::span<const double> values);

  template <class T>
  std::vector<T> download(const sheaf_memory& memory, std::size_t count) {
    std::vector<T> values(count);
    ok(table->read(backend, memory.buffer, 0, values.data(), count * sizeof(T), &error));
    return values;
  }

  /// Compiles the batch, runs it to its end, and releases the plan. Returns the code of the table's `run`.
  [[nodiscard]] sheaf_code run(const sheaf_batch& batch, sheaf_submission submission);

  const sheaf_plugin* table = nullptr;
  sheaf_backend* backend = nullptr;
  sheaf_backend_info info{};
  sheaf_error error{};

 private:
  std::vector<sheaf_buffer*> buffers_;
  std::uint64_t ticket_ = 0;
};

}  // namespace sheaf::test
