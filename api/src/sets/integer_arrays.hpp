// Reading a program's array of integers in its own width.
#pragma once

#include <span>

#include "sheaf/integers.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::detail {

inline constexpr TypeSet integer_types = type_set(DataType::i8, DataType::i16, DataType::i32, DataType::i64,
                                                  DataType::u8, DataType::u16, DataType::u32, DataType::u64);

/// An integer of the program's, whose C++ type may be another of the same width.
template <class Integer>
struct [[gnu::may_alias]] Aliased {
  Integer value;
};

/// Calls `visit` with a span of Aliased integers. Booleans come as bytes.
template <class Visit>
void visit_integers(const Integers& array, Visit visit) {
  plugin::visit_type<integer_types>(array.type() == DataType::boolean ? DataType::u8 : array.type(), [&]<class T>(T) {
    visit(std::span(static_cast<const Aliased<T>*>(array.data()), array.size()));
  });
}

}  // namespace sheaf::detail
