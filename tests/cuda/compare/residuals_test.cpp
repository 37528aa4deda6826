// The checker's residuals, for nearly singular matrices that the CUDA plugin takes in bands. Their factors differ too
// much between backends to be compared. `sheaf check` covers smaller ones.
#include "comparison.hpp"
#include "ops/solvers/nearly_singular.hpp"

namespace sheaf::test {
namespace {

void check_passes(const auto& verify, DataType type, auto... sizes) {
  Subject subject;
  subject.backend = backend();
  const Verdict verdict = run_case({"residuals", [&](const Subject& on) { verify(on, type, sizes...); }}, subject);
  CHECK_MESSAGE((verdict.status == Status::passed), verdict.finding.text());
}

TEST_CASE("nearly singular factorisations have small residuals") {
  for (const DataType type : real_types) {
    check_passes(verify_nearly_singular_cholesky, type, sized(175, 700));
    check_passes(verify_nearly_singular_lu, type, sized(137, 700), sized(137, 700));
  }
  check_passes(verify_nearly_singular_lu, DataType::f32, sized(1'000, 5'000), sized(10, 70));
}

TEST_CASE("solves with nearly singular factors have small residuals") {
  for (const DataType type : real_types) check_passes(verify_nearly_singular_solves, type, sized(175, 700));
}

}  // namespace
}  // namespace sheaf::test
