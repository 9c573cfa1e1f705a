// What all the files of one writer share.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "write/file/backlog.h"
#include "write/file/file_system.h"
#include "write/file/output_file.h"
#include "write/file/work_queue.h"

namespace cleave::io {

// Smaller files are made durable faster through the page cache, many to one sync.
inline constexpr uint64_t least_direct_file_bytes = 8 * MiB;

inline constexpr size_t direct_segment_bytes = 2 * MiB;

struct WriterState {
  WriterState(Context& job_context, bool durable)
      : context(job_context),
        sync(durable),
        threads(std::max(context.settings().threads, 1U)),
        direct_depth(
            context.memory().count(memory_for::writing_behind, direct_segment_bytes, std::max(threads, 6U))),
        descriptors(context),
        backlog(threads),
        stop(context),
        syncs(context.io_pool(), "sync", stop, 8, 64),
        // Each direct write holds a segment, and each copier the two ends of a pipe.
        direct_writes(context.io_pool(), "write", stop, direct_depth, direct_depth),
        copies(context.io_pool(), "write", stop,
               std::clamp<unsigned>(descriptors_for_output() / 4, 1, threads), 64 + threads) {}

  Context& context;
  const bool sync;
  const unsigned threads;
  const size_t direct_depth;
  DescriptorBudget descriptors;
  Backlog backlog;
  std::optional<FileSystem> file_system;  // both set before the first file is used
  std::string shown_folder;

  std::atomic<uint64_t> sealed_bytes = 0;
  std::atomic<uint64_t> spliced_bytes = 0;
  std::atomic<uint64_t> cloned_bytes = 0;
  std::atomic<uint64_t> latest_size_bytes = unknown_size;  // of the file sealed last
  std::atomic<unsigned> direct_files = 0;                  // that hold a partly filled segment
  std::atomic<uint64_t> small_files = 0;                   // that have asked for a sync
  std::atomic<size_t> kept_bytes = 0;                      // see KeptWrites
  std::atomic<bool> needs_sync_all = false;

  // Work passes from each queue only to those above it, which therefore end later.
  StopSignal stop;
  WorkQueue syncs;
  WorkQueue direct_writes;
  WorkQueue copies;
};

}  // namespace cleave::io
