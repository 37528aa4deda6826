// A batch of items that depend on each other gives the result of running them in order.
#include <cmath>

#include "areas.hpp"
#include "model/random_program.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

/// Keeps to the ops that the backend claims. Skips if it claims none of `wanted`.
Recipe recipe_for(const Subject& subject, std::uint64_t number, std::initializer_list<std::string_view> wanted) {
  const auto allows = [backend = subject.backend](std::string_view op, DataType type) {
    return backend.supports(op, type);
  };
  for (const std::string_view op : wanted) {
    if (allows(op, DataType::f32) || allows(op, DataType::f64)) {
      return {.seed = subject.seed * 1'000'003 + number, .allows = allows};
    }
  }
  skip("the backend claims none of the ops that it uses");
}

Recipe mix_recipe(const Subject& subject, std::uint64_t number) {
  return recipe_for(subject, number, {"gemm", "dot", "axpy", "scale", "fill", "copy"});
}

/// Crowded or sparse, in turn, so that schedules run from deep and narrow to shallow and wide.
Recipe crowded_or_sparse(Recipe recipe, Values values = Values::integers) {
  const bool crowded = recipe.seed % 2 == 0;
  recipe.values = values;
  recipe.items = crowded ? 60 : 120;
  recipe.max_side = crowded ? 4 : 18;
  recipe.array_length = crowded ? 150 : 4000;
  return recipe;
}

Trial exactly(const Program& program) { return modelled(program); }

/// In so few items, no later one hides a fault.
void short_batches(const Subject& subject) {
  for (int number = 0; number < 1500; ++number) {
    Recipe recipe = mix_recipe(subject, number);
    recipe.items = 2 + number % 5;
    recipe.max_side = 3;
    recipe.array_length = 100;
    verify_program(subject, random_mix(recipe), exactly);
  }
}

void long_batches(const Subject& subject) {
  for (int number = 0; number < 80; ++number) {
    verify_program(subject, random_mix(crowded_or_sparse(mix_recipe(subject, number))), exactly);
  }
}

void sums_into_blocks(const Subject& subject) {
  for (int number = 0; number < 80; ++number) {
    const Recipe recipe = recipe_for(subject, number, {"gemm"});
    verify_program(subject, random_chains(crowded_or_sparse(recipe)), exactly);
    if (number >= 30) continue;
    verify_program(subject, random_chains(crowded_or_sparse(recipe, Values::reals)), one_at_a_time(subject.backend));
  }
}

void two_wraps(const Subject& subject) {
  need_wraps(subject);
  for (int number = 0; number < 80; ++number) {
    verify_program(subject, random_mix(crowded_or_sparse(mix_recipe(subject, number))), exactly,
                   in_one_batch(Placement::wrapped_twice));
  }
}

void same_bits(const Subject& subject) {
  for (int number = 0; number < 30; ++number) {
    verify_program(subject, random_mix(crowded_or_sparse(mix_recipe(subject, number), Values::reals)),
                   one_at_a_time(subject.backend));
  }
}

void all_ops_together(const Subject& subject) { verify_piles(subject, 4, one_at_a_time(subject.backend)); }

void unordered_items(const Subject& subject) {
  verify(subject, mixed_samples(subject.backend, 200), in_one_batch(Placement::uploaded, Ordering::unordered));
}

/// Outputs may hold anything, and items may fail for what they meet. All other elements stay as they are.
void racing_items(const Subject& subject) {
  const auto anything_in_outputs = [](const Program& program) {
    Trial trial(program);
    for (const Item& item : program.items) {
      for (const View& view : item.operands) {
        if (view != absent && program.arrays[view.array].written) trial.allow(view, INFINITY);
      }
    }
    return trial;
  };
  verify_piles(subject, 2, anything_in_outputs, [](const Backend& backend, const Program& program) {
    return Result{in_one_batch(Placement::uploaded, Ordering::unordered)(backend, program).arrays};
  });
}

}  // namespace

CaseList ordering_cases() {
  return {{"ordering/short_batches", short_batches}, {"ordering/long_batches", long_batches},
          {"ordering/chains", sums_into_blocks},     {"ordering/two_wraps", two_wraps},
          {"ordering/same_bits", same_bits},         {"ordering/all_ops", all_ops_together},
          {"ordering/unordered", unordered_items},   {"ordering/races", racing_items}};
}

}  // namespace sheaf::check
