// Buffers, and the sets in them.
#include <array>

#include "bindings.hpp"

namespace sheaf::python {
namespace {

using Buffer = Held<DataBuffer>;
using Numbers = std::variant<std::int64_t, Column<std::int64_t>>;

PerMember per_member(const Numbers& numbers) {
  if (const auto* number = std::get_if<std::int64_t>(&numbers)) return *number;
  return span_of(std::get<Column<std::int64_t>>(numbers));
}

PerMember per_member(const std::optional<Numbers>& numbers) { return numbers ? per_member(*numbers) : PerMember(); }

Set set_in(const Buffer& buffer, std::int64_t count, const Numbers& rows, const Numbers& cols,
           const std::optional<Numbers>& offsets, const std::optional<Numbers>& row_strides,
           const std::optional<Numbers>& col_strides, bool column_major) {
  return Set(buffer.matrices({.rows = per_member(rows),
                              .cols = per_member(cols),
                              .offsets = per_member(offsets),
                              .layout = column_major ? Layout::column_major : Layout::row_major,
                              .row_strides = per_member(row_strides),
                              .col_strides = per_member(col_strides),
                              .count = count}));
}

/// Rows, columns, offset, row stride and column stride.
std::array<std::int64_t, 5> fields_of(const Matrix& x) {
  return {x.rows(), x.cols(), x.offset(), x.row_stride(), x.col_stride()};
}

/// The first `fields` fields of all members, field after field.
auto columns_of(const Set& set, std::size_t fields) {
  const std::size_t count = set.size();
  std::vector<std::int64_t> columns(fields * count);
  for (std::size_t member = 0; member < count; ++member) {
    const auto values = fields_of(set[member]);
    for (std::size_t field = 0; field < fields; ++field) columns[field * count + member] = values.at(field);
  }
  return to_numpy(std::move(columns));
}

auto bytes_of(const Buffer& buffer) {
  std::vector<std::uint8_t> bytes(buffer.size_bytes());
  {
    const WithoutGil released;
    buffer.read_bytes(std::as_writable_bytes(std::span(bytes)));
  }
  return to_numpy(std::move(bytes));
}

}  // namespace

void bind_buffers(nb::module_& module) {
  nb::class_<Set>(module, "Set")
      .def("__len__", &Set::size)
      .def_ro("is_lone", &Set::is_lone)
      .def_prop_ro("is_conjugated", [](const Set& set) { return set.size() != 0 && set[0].is_conjugated(); })
      .def("member", [](const Set& set, std::size_t member) { return std::tuple_cat(fields_of(set[member])); })
      .def("columns", columns_of)
      .def("select", [](const Set& set, const Column<std::int64_t>& picks) { return Set(set.select(span_of(picks))); })
      .def("transposed", [](const Set& set) { return Set(set.transposed(), set.is_lone); })
      .def("conjugated", [](const Set& set) { return Set(set.conjugated(), set.is_lone); })
      .def("lone", [](const Set& set) { return Set(set.get(), true); });

  nb::class_<Buffer>(module, "Buffer")
      .def_static(
          "allocate",
          [](const Held<Backend>& backend, DataType type, std::int64_t length) {
            return Buffer(backend.allocate(type, length));
          },
          may_wait)
      .def_static("of", [](const Set& set) { return Buffer(set.buffer()); })
      .def_prop_ro("type", &Buffer::type)
      .def_prop_ro("length", &Buffer::length)
      .def_prop_ro("element_size", &Buffer::element_size)
      .def_prop_ro("address", &Buffer::address)
      .def_prop_ro("is_constant", &Buffer::is_constant)
      .def("set_constant", &Buffer::set_constant, may_wait)
      .def("view",
           [](const Buffer& self, std::int64_t offset, std::int64_t length) {
             return Buffer(self.view({offset, length}));
           })
      .def(
          "assign", [](const Buffer& self, const Buffer& source) { self.assign(source); }, may_wait)
      .def("to_bytes", bytes_of)
      .def("set", set_in, nb::arg("count"), nb::arg("rows"), nb::arg("cols"), nb::arg("offsets") = nb::none(),
           nb::arg("row_strides") = nb::none(), nb::arg("col_strides") = nb::none(), nb::arg("column_major") = false);
}

}  // namespace sheaf::python
