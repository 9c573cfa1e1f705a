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

// The reads that the cold files of one source have in flight, each on a thread that waits for it.
struct ReadAhead {
  explicit ReadAhead(Context& context) : reads(context.io_pool(), "read", depth) {}

  static constexpr unsigned depth = 6;
  unsigned in_flight = 0;
  WorkGroup reads;
};

// Starts to read ahead at once. The range's offsets are both within this file.
std::unique_ptr<OneInput> read_large_file(std::shared_ptr<LocalFile> file, ReadRange range,
                                          ReadAhead& read_ahead);

std::unique_ptr<OneInput> read_pipe(Context& context, std::shared_ptr<Pipe> pipe, ReadRange range);

}  // namespace cleave::io
