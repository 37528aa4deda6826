#include <sheaf/block_sparse.hpp>
#include <sheaf/mpi.hpp>
#include <vector>

int main() {
  MPI_Init(nullptr, nullptr);
  const sheaf::Grid grid = sheaf::mpi::make_grid(MPI_COMM_WORLD);
  const double trace = sheaf::BlockSparse::identity(grid, sheaf::DataType::f64, std::vector{2, 3}).trace();
  MPI_Finalize();
  return trace == 5 ? 0 : 1;
}
