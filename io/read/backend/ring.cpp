#include "read/backend/ring.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "cleave/error.hpp"
#include "io/waiting.h"

namespace cleave::io {
namespace {

// Each ring takes a descriptor and about 100 KiB of locked memory, and both are limits of the process.
constexpr int most_rings = 32;
// The lock also shows ThreadSanitizer, which cannot see liburing's own munmap, that a ring's memory was free
// before the next ring got its address.
std::mutex rings_mutex;
int open_rings = 0;
std::atomic<bool> any_has_opened = false;

constexpr long long wait_ns = std::chrono::nanoseconds(check_interval).count();
constexpr int waits_in_a_stall = 10;

}  // namespace

std::unique_ptr<Ring> Ring::open(unsigned operations) {
  std::unique_ptr<Ring> ring(new Ring);
  int result = -EMFILE;
  if (const std::lock_guard lock(rings_mutex); ++open_rings <= most_rings) {
    result =
        io_uring_queue_init(operations, &ring->ring_, IORING_SETUP_SUBMIT_ALL | IORING_SETUP_COOP_TASKRUN);
  }
  ring->ready_ = result == 0;
  if (result == 0 && !ring->has_all_we_use()) result = -ENOSYS;
  if (result == 0) {
    // Not io_uring_register_files_sparse, which raises the process's ulimit -n when it meets it.
    io_uring_rsrc_register table{.nr = direct_descriptors, .flags = IORING_RSRC_REGISTER_SPARSE};
    result = io_uring_register(ring->ring_.ring_fd, IORING_REGISTER_FILES2, &table, sizeof table);
  }
  if (result == 0) {
    any_has_opened = true;
    return ring;
  }
  ring.reset();
  errno = -result;
  return nullptr;
}

Ring::~Ring() {
  const std::lock_guard lock(rings_mutex);
  if (ready_) io_uring_queue_exit(&ring_);
  --open_rings;
}

bool Ring::has_all_we_use() {
  static const bool has_opcodes = [this] {
    const std::unique_ptr<io_uring_probe, void (*)(io_uring_probe*)> probe(io_uring_get_probe_ring(&ring_),
                                                                           io_uring_free_probe);
    return probe && std::ranges::all_of(std::array{IORING_OP_OPENAT, IORING_OP_READ, IORING_OP_CLOSE},
                                        [&](int op) { return io_uring_opcode_supported(probe.get(), op); });
  }();
  constexpr unsigned features = IORING_FEAT_RW_CUR_POS | IORING_FEAT_EXT_ARG | IORING_FEAT_LINKED_FILE;
  return has_opcodes && (ring_.features & features) == features;
}

io_uring_sqe* Ring::add() {
  io_uring_sqe* operation = io_uring_get_sqe(&ring_);
  io_uring_sqe_set_data64(operation, pending_++);
  return operation;
}

void Ring::run(const Context& context, std::span<int> results, Stall stall) {
  try {
    for (int idle_waits = 0; pending_ > 0;) {
      __kernel_timespec timeout{.tv_nsec = wait_ns};
      io_uring_cqe* first = nullptr;
      const int result = io_uring_submit_and_wait_timeout(&ring_, &first, pending_, &timeout, nullptr);
      if (result < 0 && result != -ETIME && result != -EINTR) {
        throw Error(Code::io, "", "io_uring failed: " + std::generic_category().message(-result),
                    "pass --io posix");
      }
      const unsigned before = pending_;
      collect(results);
      if (pending_ > 0) context.check_cancelled();
      idle_waits = pending_ == before ? idle_waits + 1 : 0;
      if (stall == Stall::cancel && idle_waits == waits_in_a_stall) cancel_and_wait(results);
    }
  } catch (...) {
    cancel_and_wait(results);
    throw;
  }
}

void Ring::collect(std::span<int> results) {
  unsigned head = 0;
  unsigned count = 0;
  io_uring_cqe* completion = nullptr;
  io_uring_for_each_cqe(&ring_, head, completion) {
    results[completion->user_data] = completion->res;
    ++count;
  }
  io_uring_cq_advance(&ring_, count);
  pending_ -= count;
}

// Closing a ring does not wait for its reads, which would then land in buffers that have new owners.
void Ring::cancel_and_wait(std::span<int> results) {
  while (pending_ > io_uring_sq_ready(&ring_)) {
    __kernel_timespec timeout{.tv_nsec = wait_ns};
    io_uring_sync_cancel_reg everything{.flags = IORING_ASYNC_CANCEL_ANY, .timeout = timeout};
    io_uring_register_sync_cancel(&ring_, &everything);
    io_uring_cqe* first = nullptr;
    io_uring_wait_cqe_timeout(&ring_, &first, &timeout);
    collect(results);
  }
}

bool uses_uring(const Settings& settings) {
  if (settings.backend == Backend::posix) return false;
  if (any_has_opened) return true;
  static const int refusal = Ring::open(1) ? 0 : errno;
  if (refusal != 0 && settings.backend == Backend::uring) {
    throw Error(Code::io, "", "io_uring is not available here: " + std::generic_category().message(refusal),
                "pass --io auto");
  }
  return refusal == 0;
}

}  // namespace cleave::io
