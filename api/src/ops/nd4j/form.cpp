#include "ops/nd4j/form.hpp"

#include <array>

namespace sheaf::detail {
namespace {

using Gpu = Nd4jForm::GpuKernel;

/// In the order of their numbers.
constexpr std::array nd4j_forms{
    Nd4jForm{.max_arguments = 4, .indices = {4, 5}, .reals = {1, 1}, .gpu = Gpu{.spare_bytes = 512}},
    Nd4jForm{.max_arguments = 3, .indices = {1, 1}, .gpu = Gpu{.spare_bytes = 512}},
    Nd4jForm{.max_arguments = 2, .indices = {1, 2}, .reals = {1, 2}, .gpu = Gpu{.spare_bytes = 256}},
    Nd4jForm{.max_arguments = 6,
             .max_arrays = 2,
             .indices = {9, 10},
             .reals = {2, 2},
             .gpu = Gpu{.length_index = 1, .rows = 1, .spare_bytes = 512}},
    Nd4jForm{.max_arguments = 6,
             .max_arrays = 3,
             .indices = {12, 12},
             .reals = {2, 2},
             .gpu = Gpu{.rows = 2, .spare_bytes = 512}},
    Nd4jForm{.max_arguments = 3, .indices = {9, 9}, .reals = {2, 2}},
};

}  // namespace

const Nd4jForm* nd4j_form_of(std::uint32_t number) {
  return number < nd4j_forms.size() ? &nd4j_forms[number] : nullptr;
}

}  // namespace sheaf::detail
