#include "dbcsr/product.hpp"

#ifndef SHEAF_HAS_DBCSR

std::optional<sheaf::bench::Contender> sheaf::bench::dbcsr_product(const BlockSparse& /*a*/, const BlockSparse& /*b*/,
                                                                   const BlockSparse& /*expected*/, int /*threads*/) {
  return std::nullopt;
}

#else

#include <dbcsr.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <vector>

extern "C" void omp_set_num_threads(int);  // NOLINT(readability-identifier-naming): each compiler has its own omp.h

namespace sheaf::bench {
namespace {

using Dbcsr = std::shared_ptr<void>;

/// Square matrices on one rank. DBCSR's blocks are column-major, so each holds the transpose of Sheaf's matrix.
class DbcsrMatrices {
 public:
  DbcsrMatrices(std::span<const int> sizes, int threads) : sizes_(sizes.begin(), sizes.end()) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    omp_set_num_threads(threads);
    int shape[] = {1, 1};
    int periodic[] = {1, 1};
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &grid);
    c_dbcsr_init_lib(MPI_COMM_WORLD, nullptr);
    std::vector<int> owners(sizes.size());
    c_dbcsr_distribution_new(&distribution_, grid, owners.data(), count(), owners.data(), count());
  }

  [[nodiscard]] Dbcsr empty() const {
    dbcsr_matrix matrix = nullptr;
    c_dbcsr_create_new(&matrix, "matrix", distribution_, dbcsr_type_no_symmetry, sizes_.data(), count(), sizes_.data(),
                       count(), nullptr, &dbcsr_type_real_8, nullptr, nullptr, nullptr, nullptr);
    return {matrix, [](dbcsr_matrix made) { c_dbcsr_release(&made); }};
  }

  [[nodiscard]] Dbcsr transpose_of(const BlockSparse& matrix) const {
    Dbcsr copy = empty();
    const BlockPattern pattern = matrix.pattern();
    c_dbcsr_reserve_blocks(copy.get(), pattern.cols.data(), pattern.rows.data(), static_cast<int>(pattern.rows.size()));
    matrix.read_blocks([&](const HostBlock& x) {
      c_dbcsr_put_block2d_d(copy.get(), static_cast<int>(x.block_col), static_cast<int>(x.block_row), x.values.data(),
                            static_cast<int>(x.cols), static_cast<int>(x.rows), nullptr, nullptr);
    });
    c_dbcsr_finalize(copy.get());
    return copy;
  }

  [[nodiscard]] Dbcsr product(const Dbcsr& a, const Dbcsr& b) const {
    Dbcsr c = empty();
    c_dbcsr_finalize(c.get());
    c_dbcsr_multiply_d('N', 'N', 1, a.get(), b.get(), 0, c.get(), nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                       nullptr, nullptr, nullptr);
    return c;
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(sizes_.size()); }

  std::vector<int> sizes_;
  dbcsr_distribution distribution_ = nullptr;
};

void check_transpose(const Dbcsr& c, const BlockSparse& expected) {
  expected.read_blocks([&](const HostBlock& x) {
    double* values = nullptr;
    bool found = false;
    c_dbcsr_get_block_notrans_p_d(c.get(), static_cast<int>(x.block_col), static_cast<int>(x.block_row), &values,
                                  &found, nullptr, nullptr);
    if (!found || !std::equal(x.values.begin(), x.values.end(), values))
      throw std::runtime_error("DBCSR and Sheaf give different products");
  });
}

}  // namespace

std::optional<Contender> dbcsr_product(const BlockSparse& a, const BlockSparse& b, const BlockSparse& expected,
                                       int threads) {
  const DbcsrMatrices matrices(a.row_blocks(), threads);
  const auto product = [matrices, left = matrices.transpose_of(b), right = matrices.transpose_of(a)] {
    return matrices.product(left, right);
  };
  check_transpose(product(), expected);
  return Contender{"DBCSR", "", [product] { (void)product(); }, threads};
}

}  // namespace sheaf::bench

#endif
