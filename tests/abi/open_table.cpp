#include "open_table.hpp"

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <cstdlib>
#include <string>

namespace sheaf::test {

OpenTable::OpenTable() {
  const char* path = std::getenv("SHEAF_TEST_PLUGIN");
  REQUIRE_MESSAGE(static_cast<bool>(path), "set SHEAF_TEST_PLUGIN to the path of a plugin");
  void* library = dlopen(path, RTLD_NOW);
  REQUIRE_MESSAGE(library, "cannot open ", std::string(path));
  const auto entry = reinterpret_cast<decltype(&sheaf_plugin_entry)>(dlsym(library, "sheaf_plugin_entry"));
  REQUIRE(static_cast<bool>(entry));
  table = entry();

  const sheaf_key_value unknown{"colour", "a plugin ignores what it has no use for"};
  info.struct_size = sizeof info;
  ok(table->open(&unknown, 1, &backend, &info, &error));
}

OpenTable::~OpenTable() {
  for (sheaf_buffer* buffer : buffers_) table->free(backend, buffer);
  table->close(backend);
}

void OpenTable::ok(sheaf_code code) const { REQUIRE_MESSAGE(code == SHEAF_OK, std::string(error.message)); }

sheaf_memory OpenTable::keep(sheaf_memory memory) {
  REQUIRE(memory.buffer);
  buffers_.push_back(memory.buffer);
  return memory;
}

sheaf_memory OpenTable::upload(std::span<const double> values) {
  const sheaf_allocation request{sizeof request, SHEAF_ALLOCATE_POOLED, 0, values.size_bytes()};
  sheaf_memory memory{};
  ok(table->allocate(backend, &request, &memory, &error));
  ok(table->write(backend, keep(memory).buffer, 0, values.data(), values.size_bytes(), &error));
  return memory;
}

sheaf_code OpenTable::run(const sheaf_batch& batch, sheaf_submission submission) {
  sheaf_plan* plan = nullptr;
  ok(table->compile(backend, &batch, &plan, &error));
  submission.struct_size = sizeof submission;
  submission.ticket = ++ticket_;
  const sheaf_code code = table->run(backend, plan, &submission, &error);
  if (code == SHEAF_OK) {
    ok(table->wait(backend, ticket_, &error));
    CHECK(table->finished(backend) >= ticket_);
  }
  table->release_plan(backend, plan);
  return code;
}

}  // namespace sheaf::test
