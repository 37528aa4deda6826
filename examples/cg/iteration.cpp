#include "cg/iteration.hpp"

#include <array>

namespace cg {
namespace {

/// Places in the buffer of scalars. The host reads the first three.
enum Slot : std::uint8_t { r_dot_z_slot, curvature_slot, residual_slot, previous_slot, alpha_slot, beta_slot, slots };

}  // namespace

Iteration::Iteration(const sheaf::Backend& backend, const sheaf::BlockSparse& a, const sheaf::Matrices& factors)
    : x_(backend.zeros(sheaf::DataType::f64, a.rows())),
      r_(x_.dup()),
      p_(x_.dup()),
      scalars_(backend.zeros(sheaf::DataType::f64, slots)) {
  const std::int64_t size = a.rows();
  const sheaf::DataBuffer work = x_.dup();  // holds z = M⁻¹ r, and then A p
  const sheaf::Vector x = x_.vector(size);
  const sheaf::Vector r = r_.vector(size);
  const sheaf::Vector p = p_.vector(size);
  const sheaf::Vector z = work.vector(size);
  const sheaf::Vector a_p = z;
  const sheaf::Element r_dot_z = scalars_.element(r_dot_z_slot);
  const sheaf::Element previous = scalars_.element(previous_slot);
  const sheaf::Element curvature = scalars_.element(curvature_slot);
  const sheaf::Element beta = scalars_.element(beta_slot);
  const sheaf::Element alpha = scalars_.element(alpha_slot);

  // The direction comes first, so that a residual of exactly 0 is seen before anything is divided by it.
  sheaf::Batch batch;
  batch.add(sheaf::Copy{.from = r, .to = z});
  batch.add(sheaf::each::CholeskySolve{.factor = factors, .b = work.matrices({.rows = a.row_blocks()})});
  batch.add(sheaf::Dot{.x = r, .y = z, .result = r_dot_z});
  batch.add(sheaf::Divide{.x = r_dot_z, .y = previous, .result = beta});
  batch.add(sheaf::Copy{.from = r_dot_z, .to = previous});
  batch.add(sheaf::Scale{.x = p, .alpha = beta});
  batch.add(sheaf::Axpy{.x = z, .y = p});

  sheaf::append_product(batch, work, a, p_);
  batch.add(sheaf::Dot{.x = p, .y = a_p, .result = curvature});
  batch.add(sheaf::Divide{.x = r_dot_z, .y = curvature, .result = alpha});
  batch.add(sheaf::Axpy{.x = p, .y = x, .alpha = alpha});
  batch.add(sheaf::Negate{.x = alpha, .result = alpha});
  batch.add(sheaf::Axpy{.x = a_p, .y = r, .alpha = alpha});
  batch.add(sheaf::Norm2{.x = r, .result = scalars_.element(residual_slot)});
  plan_ = backend.executor().prepare(batch);
}

void Iteration::start(const std::vector<double>& b) {
  x_.fill(0.0);
  r_.set_data(b);
  p_.fill(0.0);
  scalars_.put(previous_slot, 1.0);  // With p = 0, any finite beta makes the first direction z.
}

Step Iteration::step() {
  runs_.time([&] { plan_.run(); });
  std::array<double, residual_slot + 1> values{};
  scalars_.read_into(values);
  return {.r_dot_z = values[r_dot_z_slot], .curvature = values[curvature_slot], .residual = values[residual_slot]};
}

}  // namespace cg
