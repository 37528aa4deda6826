// The record of an op whose items take long enough that their arguments need no digesting.
#pragma once

#include <optional>
#include <type_traits>

#include "record.hpp"
#include "sheaf/plugin/arguments.hpp"

namespace sheaf::cpu {

template <template <class> class Op>
struct ArgumentsRecord : Record {
  using Compute = std::optional<plugin::Failure> (*)(const plugin::Arguments<Op>& op, const Context& context);

  plugin::Arguments<Op> op;
  Compute compute;
  std::uint32_t number;

  static void add(const plugin::Item& item, const plugin::Arguments<Op>& op, Compute compute, Recorder& recorder) {
    auto& record = recorder.add<ArgumentsRecord>(run_item);
    record.op = op;
    record.compute = compute;
    record.number = item.op();
  }

  void move(Mover& to) {
    const auto move_field = [&]<class Field>(Field& field) {
      if constexpr (std::is_class_v<Field>) to(field);
    };
    op.with_fields([&](auto&... fields) { (move_field(fields), ...); });
  }

 private:
  static void run_item(Record& base, const Context& context) {
    const auto& record = static_cast<ArgumentsRecord&>(base);
    if (const auto failure = record.compute(record.op, context)) {
      context.submission.fail(record.item, record.number, *failure);
    }
  }
};

}  // namespace sheaf::cpu
