// What each op means, as plain loops over host memory. A backend may call these until it has kernels of its own.
//
// `run`, `ops` and `for_each_index` are stable. The loops are in the helpers' folders, as one overload of `compute` for
// each op, and promise nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/error.hpp"
#include "sheaf/plugin/helpers/decompositions/reference.hpp"
#include "sheaf/plugin/helpers/embeddings/reference.hpp"
#include "sheaf/plugin/helpers/for_each_index.hpp"
#include "sheaf/plugin/helpers/gemm/reference.hpp"
#include "sheaf/plugin/helpers/nd4j/reference.hpp"
#include "sheaf/plugin/helpers/solvers/reference.hpp"
#include "sheaf/plugin/helpers/vectors/reference.hpp"
#include "sheaf/plugin/helpers/word2vec/reference.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::plugin::reference {
namespace detail {

/// Calls a `compute` that may or may not be able to fail.
template <class Call>
std::optional<Failure> outcome_of(Call call) {
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    return std::nullopt;
  } else {
    return call();
  }
}

template <template <class> class Op>
constexpr TypeSet types_of() {
  TypeSet all;
  for (const auto& signature : Arguments<Op>::signatures) all.bits |= signature.types.bits;
  return all;
}

/// A `compute` serves all of the op's signatures. It takes the item's type as its template argument, unless it looks at
/// the operands' types itself.
template <template <class> class Op>
std::optional<Failure> run_as(const Item& item) {
  const Arguments<Op> op = arguments<Op>(item);
  if constexpr (requires { compute(op, item); }) {
    return outcome_of([&] { return compute(op, item); });
  } else {
    return visit_type<types_of<Op>()>(item.type(),
                                      [&]<class T>(T) { return outcome_of([&] { return compute<T>(op, item); }); });
  }
}

}  // namespace detail

/// The ops that `run` takes, each in all of its types, for AggregateExecutor::ops.
[[nodiscard]] inline std::vector<sheaf_op> ops() {
  std::vector<sheaf_op> listed;
  schema::AllOps::for_each([&]<template <class> class Op>() {
    for (const auto& signature : Arguments<Op>::signatures) {
      listed.push_back(supported_op(signature.number, signature.types));
    }
  });
  return listed;
}

/// Runs one item, whose addresses are host pointers. One that fails has written nothing, unless it is a factorisation
/// or a decomposition.
/// Throws an Error for an op or a type that `ops` does not list.
[[nodiscard]] inline std::optional<Failure> run(const Item& item) {
  std::optional<Failure> (*kernel)(const Item&) = nullptr;
  schema::AllOps::for_each([&]<template <class> class Op>() {
    for (const auto& signature : Arguments<Op>::signatures) {
      if (item.op() == signature.number && signature.types.has(item.type())) kernel = detail::run_as<Op>;
    }
  });
  if (kernel != nullptr) return kernel(item);
  throw Error(ErrorCode::unsupported,
              "op " + std::to_string(item.op()) + " has no reference kernel in " + std::string(name_of(item.type())));
}

}  // namespace sheaf::plugin::reference
