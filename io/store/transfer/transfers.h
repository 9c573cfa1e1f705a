// The connections, threads and memory that all the transfers of one job share.
#pragma once

#include <atomic>
#include <functional>

#include "io/thread_pool.h"
#include "store/http/client.h"
#include "store/transfer/budget.h"
#include "store/transfer/spool.h"

namespace cleave::io::store {

struct Transfers {
  explicit Transfers(Context& job) : context(job), client(job), spool(job) {}

  void for_each(size_t count, const std::function<void(size_t)>& work) {
    context.io_pool().for_each("store requests", count, client.most_connections(), work);
  }

  Context& context;
  Client client;
  Spool spool;
  Budget reading{context.memory().bytes(memory_for::reading_ahead, 64 * MiB)};
  Budget gathering{context.memory().bytes(memory_for::filling_segments, 32 * MiB)};
  Budget sending{context.memory().bytes(memory_for::writing_behind, 64 * MiB)};
  std::atomic<unsigned> sources = 0;
  // Apart, so that a long queue of reads does not hold up the writes that free memory.
  WorkGroup readers{context.io_pool(), "download", client.most_connections()};
  WorkGroup writers{context.io_pool(), "upload", client.most_connections()};
};

}  // namespace cleave::io::store
