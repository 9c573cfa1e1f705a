// The ways to read a single input.
#pragma once

#include <memory>

#include "io/source.h"
#include "io/thread_pool.h"

namespace cleave::io {

class LocalFile;

class OneInput {
 public:
  virtual ~OneInput() = default;
  // Never called after the extent that is `last`. The caller fills in `input`.
  virtual Extent next() = 0;
};

// A huge page, which is pinned at once and reaches the device as one segment.
inline constexpr size_t direct_read_bytes = 2 * MiB;

// How many reads of `item_bytes` a source may have in flight: one for each of its threads, or `least` if that
// is more, as far as its part of the budget allows.
size_t reads_in_flight(const Context& context, const ReadRange& range, size_t item_bytes, size_t least);

// The reads that the cold files of one source have in flight, each on a thread that waits for it.
struct ReadAhead {
  // One disk needs this many to stay busy, however few the cores.
  static constexpr size_t least_depth = 6;

  ReadAhead(Context& context, const ReadRange& range)
      : depth(std::max<size_t>(1, reads_in_flight(context, range, direct_read_bytes, least_depth))),
        reads(context.io_pool(), "read", depth) {}

  const size_t depth;
  size_t in_flight = 0;
  WorkGroup reads;
};

// Starts to read ahead at once. The range's offsets are both within this file.
std::unique_ptr<OneInput> read_large_file(std::shared_ptr<LocalFile> file, const ReadRange& range,
                                          ReadAhead& read_ahead);

std::unique_ptr<OneInput> read_pipe(Context& context, std::shared_ptr<Pipe> pipe, const ReadRange& range);

}  // namespace cleave::io
