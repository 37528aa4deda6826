// A whole backend, to copy. It has gemm, dot, axpy and fill in f32 and f64, and an op of its own, example.clamp.
//
// It lists nothing else, so Sheaf refuses other ops and types by name, and programs' host functions too. It runs on one
// thread, and has no pool.
#include <algorithm>
#include <cstring>
#include <sheaf/plugin/adapter.hpp>
#include <sheaf/plugin/arguments.hpp>
#include <sheaf/plugin/batch_copy.hpp>
#include <sheaf/plugin/host_operands.hpp>
#include <sheaf/plugin/own_op.hpp>
#include <sheaf/plugin/visit_type.hpp>

namespace {

namespace plugin = sheaf::plugin;
namespace schema = sheaf::schema;
using plugin::arguments;
using plugin::host_value;
using plugin::HostMatrix;
using sheaf::DataType;

constexpr std::uint32_t clamp_number = SHEAF_OP_FIRST_PRIVATE;

// ---- Kernels. Sheaf has checked sizes, bounds and overlaps. Any stride is possible, and any size may be 0. ----

/// Sets each element to `value(i, j)`.
template <class T, class Value>
void assign(HostMatrix<T> to, Value value) {
  if (to.empty()) return;
  for (std::int64_t i = 0; i < to.rows; ++i) {
    for (std::int64_t j = 0; j < to.cols; ++j) to(i, j) = value(i, j);
  }
}

/// `alpha == 0` must not read a or b, and `beta == 0` must not read c: they may hold NaNs.
template <class T>
void gemm(HostMatrix<const T> a, HostMatrix<const T> b, HostMatrix<T> c, T alpha, T beta) {
  assign(c, [&](auto i, auto j) {
    const T kept = beta == 0 ? 0 : beta * c(i, j);
    if (alpha == 0 || a.cols == 0) return kept;
    T sum = 0;
    for (std::int64_t p = 0; p < a.cols; ++p) sum += a(i, p) * b(p, j);
    return alpha * sum + kept;
  });
}

template <class T>
void axpy(HostMatrix<const T> x, HostMatrix<T> y, T alpha) {
  if (alpha != 0) assign(y, [&](auto i, auto j) { return y(i, j) + alpha * x(i, j); });
}

/// A real may be an element that an earlier item has computed, so only a run can tell that the range is empty.
template <class T>
void clamp(HostMatrix<T> x, T low, T high, const plugin::Item& item, const plugin::Submission& submission) {
  if (low <= high) return assign(x, [&](auto i, auto j) { return std::clamp(x(i, j), low, high); });
  submission.fail(item.index(), item.op(), sheaf::ErrorCode::invalid_argument, 0, "low must be at most high");
}

/// Sheaf's ops have named arguments, as in sheaf/ops/. Those of a plugin's own op go by their places.
template <class T>
void run_item(const plugin::Item& item, const plugin::Submission& submission) {
  if (item.op() == SHEAF_OP_GEMM) {
    const auto op = arguments<schema::Gemm>(item);
    gemm(op.a.as<T>(), op.b.as<T>(), op.c.as<T>(), host_value<T>(op.alpha), host_value<T>(op.beta));
  } else if (item.op() == SHEAF_OP_DOT) {
    const auto op = arguments<schema::Dot>(item);
    gemm<T>(op.x.as<T>().transposed(), op.y.as<T>(), op.result.as<T>(), 1, 0);
  } else if (item.op() == SHEAF_OP_AXPY) {
    const auto op = arguments<schema::Axpy>(item);
    axpy(op.x.as<T>(), op.y.as<T>(), host_value<T>(op.alpha));
  } else if (item.op() == SHEAF_OP_FILL) {
    const auto op = arguments<schema::Fill>(item);
    assign(op.x.as<T>(), [value = host_value<T>(op.value)](auto, auto) { return value; });
  } else {
    const auto real = [&](int which) { return host_value<T>(item.reals()[which]); };
    clamp(plugin::host_matrix<T>(item.operands()[0]), real(0), real(1), item, submission);
  }
}

// ---- Running batches ----

class Plan final : public plugin::Plan {
 public:
  explicit Plan(const plugin::Batch& batch) : copy_(batch) {}  // the batch is gone after `compile`

  void run(const plugin::Submission& submission) override {
    for (std::uint32_t i = 0; i < copy_.batch().size(); ++i) {
      const plugin::Item item = copy_.batch().item(i);
      plugin::visit_type<sheaf::f32_f64>(item.type(), [&]<class T>(T) { run_item<T>(item, submission); });
    }
  }

 private:
  plugin::BatchCopy copy_;
};

class Executor final : public plugin::AggregateExecutor {
 public:
  [[nodiscard]] std::vector<sheaf_op> ops() const override {
    std::vector<sheaf_op> listed{clamp_.listed_as(clamp_number)};
    for (const std::uint32_t op : {SHEAF_OP_GEMM, SHEAF_OP_DOT, SHEAF_OP_AXPY, SHEAF_OP_FILL}) {
      listed.push_back(plugin::supported_op(op, sheaf::f32_f64));
    }
    return listed;
  }

  [[nodiscard]] bool one_at_a_time() const override { return true; }

  [[nodiscard]] std::unique_ptr<plugin::Plan> compile(const plugin::Batch& batch) override {
    for (std::uint32_t i = 0; i < batch.size(); ++i) {
      if (batch.item(i).op() == clamp_number) clamp_.validate(batch.item(i));
    }
    return std::make_unique<Plan>(batch);
  }

 private:
  /// x = min(max(x, low), high), from `Aggregate{.name = "example.clamp", .arguments = {x}, .real_arguments = {0, 1}}`.
  plugin::OwnOp clamp_{
      .name = "example.clamp", .types = {DataType::f32, DataType::f64}, .operands = 1, .writes = 0b1, .reals = 2};
};

// ---- Memory ----

/// HostBuffer, in the SDK, is much like this. A device would call its driver here.
class Buffer final : public plugin::DataBuffer {
 public:
  /// Always zeroed. Even an empty buffer has an address of its own, and `new` aligns it to 16 bytes.
  explicit Buffer(const plugin::Allocation& request)
      : owned_(std::max<std::uint64_t>(request.bytes, 16)), data_(owned_.data()) {}
  /// Borrows a program's memory.
  explicit Buffer(std::byte* data) : data_(data) {}

  [[nodiscard]] std::uint64_t address() const noexcept override { return reinterpret_cast<std::uint64_t>(data_); }
  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    std::memmove(to.data(), data_ + offset, to.size());
  }
  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    std::memmove(data_ + offset, from.data(), from.size());
  }

 private:
  std::vector<std::byte> owned_;
  std::byte* data_;
};

// ---- The backend ----

class Backend final : public plugin::Backend {
 public:
  static constexpr int priority = -1;  // it lacks ops, so a program must ask for it by name

  static std::vector<std::string> devices() { return {"host"}; }

  explicit Backend(const plugin::KeyValues& options) : device_(plugin::chosen_device(options, devices().size())) {}

  [[nodiscard]] std::unique_ptr<plugin::DataBuffer> allocate(const plugin::Allocation& request) override {
    return std::make_unique<Buffer>(request);
  }
  [[nodiscard]] std::unique_ptr<plugin::DataBuffer> adopt(std::uint64_t address, std::uint64_t /*bytes*/) override {
    return std::make_unique<Buffer>(plugin::host_pointer<std::byte>(address));
  }
  [[nodiscard]] Executor& executor() override { return executor_; }
  [[nodiscard]] bool host_addressable() const override { return true; }
  [[nodiscard]] plugin::KeyValues properties() const override { return {{"device", devices()[device_]}}; }

 private:
  std::size_t device_;
  Executor executor_;
};

}  // namespace

SHEAF_DEFINE_BACKEND(Backend)
