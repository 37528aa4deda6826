// A HostBackend with two devices. Its option "change" says what it does to the reference kernels.
#include <stdexcept>
#include <string>

#include "sheaf/plugin/adapter.hpp"
#include "sheaf/plugin/host_backend.hpp"

namespace sheaf::starter {
namespace {

using plugin::Item;

/// No op of Sheaf's gives this result, so a test can tell that this kernel ran.
void write_42(const Item& item) { *plugin::host_pointer<float>(item.operands().back().address) = 42; }

/// Fails in the way that its integer selects, and otherwise writes 42.
std::optional<plugin::Failure> fail_on_request(const Item& item) {
  switch (item.integers()[0]) {
    case 1:
      return plugin::Failure{ErrorCode::out_of_range, 7};
    case 2:
      throw plugin::Error(ErrorCode::invalid_argument, "asked to");
    case 3:
      throw std::logic_error("a slip");
    default:
      write_42(item);
      return std::nullopt;
  }
}

void refuse_negative(const Item& item) {
  if (item.integers()[0] < -1) throw std::runtime_error("the way is far off");
  if (item.integers()[0] < 0) throw plugin::Error(ErrorCode::out_of_range, "the way is negative");
}

/// Tells the test what an item came with.
std::optional<plugin::Failure> fail_with_arguments(const plugin::Item& item) {
  return plugin::Failure{ErrorCode::item_failed, std::int64_t{100} * item.op() + std::ssize(item.integers())};
}

class Backend final : public plugin::HostBackend {
 public:
  static std::vector<std::string> devices() { return {"first", "second"}; }

  explicit Backend(const plugin::KeyValues& options) : HostBackend(options, 2) {
    if (const auto given = options.find("change"); given != options.end()) change(given->second);
  }

 private:
  void change(const std::string& what) {
    if (what == "replace") executor().set_kernel(SHEAF_OP_SCALE, {DataType::f32}, write_42);
    if (what == "replace the unknown") executor().set_kernel(SHEAF_OP_AGGREGATE_DOT, {DataType::f32}, write_42);
    if (what == "remove") remove_ops();
    if (what == "list under the first number") {
      executor().remove_op(SHEAF_OP_GEMM);
      executor().set_kernel(SHEAF_OP_GEMM, {DataType::bf16, DataType::complex64}, fail_with_arguments);
    }
    if (what.starts_with("add")) add_ops();
    if (what == "add twice") add_ops();
    if (what == "add a wide op") executor().add_op({.name = "starter.wide", .operands = 65}, write_42);
    if (what == "add no types") executor().add_op({.name = "starter.untyped", .operands = 1}, write_42);
    if (what == "add a stray write") {
      executor().add_op({.name = "starter.stray", .types = {DataType::f32}, .operands = 2, .writes = 0b100}, write_42);
    }
  }

  void remove_ops() {
    for (const std::uint32_t op : {SHEAF_OP_GEMM, SHEAF_OP_SCALE, SHEAF_OP_HOST_FUNCTION}) executor().remove_op(op);
    executor().set_kernel(SHEAF_OP_SCALE, {DataType::f64}, plugin::reference::run);
  }

  void add_ops() {
    executor().add_op({.name = "starter.strict",
                       .types = {DataType::f32, DataType::i32},
                       .operands = 2,
                       .writes = 0b10,
                       .integers = 1,
                       .check = refuse_negative},
                      fail_on_request);
    executor().add_op({.name = "starter.lax",
                       .types = {DataType::f32, DataType::i32},
                       .operands = 3,
                       .writes = 0b100,
                       .reals = 1,
                       .optional_arguments = true,
                       .mixed_types = true},
                      write_42);
  }
};

}  // namespace
}  // namespace sheaf::starter

SHEAF_DEFINE_BACKEND(sheaf::starter::Backend)
