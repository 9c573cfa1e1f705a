// The connections, threads and memory that all the transfers of one job share.
#pragma once

#include <atomic>
#include <functional>

#include "io/crew.h"
#include "store/http/client.h"
#include "store/transfer/budget.h"
#include "store/upload/spool.h"

namespace cleave::io::store {

struct Transfers {
  explicit Transfers(Context& job) : context(job), client(job), spool(job) {}

  void for_each(size_t count, const std::function<void(size_t)>& work) {
    writers.for_each(count, client.most_connections(), work);
  }

  Context& context;
  Client client;
  Spool spool;
  Budget reading{64 * MiB};    // fetched ahead, and not yet handed over
  Budget gathering{32 * MiB};  // segments being filled, in parts that are one of many open
  Budget sending{64 * MiB};    // whole segments on their way
  std::atomic<unsigned> sources = 0;
  // Apart, so that a long queue of reads does not hold up the writes that free memory.
  Crew readers{client.most_connections()};
  Crew writers{client.most_connections()};
};

}  // namespace cleave::io::store
