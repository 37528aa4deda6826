// The ranks that mpirun started.
#include <algorithm>
#include <sheaf/mpi.hpp>

#include "sparse/ranks.hpp"

namespace sheaf::test {
namespace {

MPI_Comm world() {
  struct Session {
    Session() {
      int provided = 0;
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { MPI_Finalize(); }
  };
  static Grid outlives_mpi;
  static const Session session;
  if (!outlives_mpi) outlives_mpi = mpi::make_grid(MPI_COMM_WORLD);
  return MPI_COMM_WORLD;
}

TEST_CASE("the ranks of a node divide its cores, unless the threads are named") {
  const Grid grid = mpi::make_grid(world());
  const int all = std::stoi(backend().property("threads"));
  CHECK(std::stoi(grid.backend().property("threads")) == std::max(1, all / grid.size()));
  CHECK(mpi::make_grid(world(), {.backend = {.threads = 2}}).backend().property("threads") == "2");
  check_error(ErrorCode::unavailable, {"absent"}, [] { (void)mpi::make_grid(world(), {.choice = "absent"}); });
  check_error(ErrorCode::invalid_argument, {"communicator"}, [] { (void)mpi::make_grid(MPI_COMM_NULL); });
}

TEST_CASE("a grid keeps to the caller's communicator, and leaves its messages alone") {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(world(), &rank);
  MPI_Comm_size(world(), &size);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world(), rank % 2, rank, &half);
  int received = 0;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &pending);

  const Grid grid = mpi::make_grid(half);
  CHECK(grid.size() == (size + 1 - rank % 2) / 2);
  const BlockSparse one = BlockSparse::identity(grid, DataType::f64, std::vector<int>(5 + rank % 2, 2));
  CHECK(multiply(one, one).trace() == 10 + 2 * (rank % 2));

  const int sent = 7;
  MPI_Send(&sent, 1, MPI_INT, grid.rank(), 0, half);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  CHECK(received == 7);
  MPI_Comm_free(&half);
}

TEST_CASE("a message above 2^31 bytes arrives whole" * doctest::test_suite("huge message")) {
  mpi::Transport ranks(world());
  const std::size_t size = (std::size_t{1} << 31U) + 4096;
  const DataBuffer buffer = backend().zeros(DataType::u8, size, AllocationMode::direct);
  const Mapping bytes = buffer.map<std::byte>();
  const std::array places{std::size_t{0}, size / 2 - 2048, size - 4097, size - 4096, size - 1};
  for (const std::size_t place : places) bytes[place] = std::byte(ranks.rank() == 0 ? place % 251 + 1 : 0);

  const std::vector<Communicator::Message> message{{1 - ranks.rank(), bytes.span()}};
  const auto exchange = ranks.rank() == 0 ? ranks.prepare(message, {}) : ranks.prepare({}, message);
  exchange->start();
  exchange->wait();
  for (const std::size_t place : places) CHECK(bytes[place] == std::byte(place % 251 + 1));
}

}  // namespace

void on_each_grid(const std::function<void(const Grid&)>& work) {
  work(mpi::make_grid(world(), {.backend = {.separate = true}}));
}

}  // namespace sheaf::test
