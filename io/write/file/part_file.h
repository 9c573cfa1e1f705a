// One file from its first write until it is trimmed, synced and closed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>

#include "write/file/writer_state.h"

namespace cleave::io {

class PartFile : public std::enable_shared_from_this<PartFile> {
 public:
  PartFile(WriterState& writer, std::string path, std::string shown_path, uint64_t expected_bytes);

  WriterState& writer() const { return writer_; }
  OutputFile& file() { return file_; }
  uint64_t expected_bytes() const { return expected_bytes_; }

  // Where space is set aside, the file system need not find it page by page. Inside the file's size,
  // direct writes can run side by side; beyond it, a killed job leaves no zeros to be taken for data.
  enum class Reserve { nothing, beyond_size, inside_size };
  // Only before the first write.
  void set_reserve(Reserve reserve) { reserve_ = reserve; }
  // Before a write that ends at `end`. A failure is left for the write to find.
  void reserve(uint64_t end);

  void write_cached(uint64_t offset, std::span<const OutputBytes> pieces);
  // Whole blocks: the last may reach past the size at which the file is sealed.
  void write_direct(uint64_t offset, std::span<const OutputBytes> pieces);
  // After bytes went into the page cache: keeps the disk busy behind the writer of a durable file.
  void write_back_behind(uint64_t offset, uint64_t size_bytes);

  // The file is complete once it is sealed and all such work is done.
  void in_background(WorkQueue& queue, std::function<void()> work);
  void seal(uint64_t size_bytes);

  // Waits for the work that has begun, which should watch abandoned(). No more begins.
  void abandon();
  bool abandoned() const { return abandoned_; }

 private:
  void end_step();
  void complete();
  bool leave_to_sync_all();

  WriterState& writer_;
  OutputFile file_;
  const uint64_t expected_bytes_;
  uint64_t size_bytes_ = 0;

  std::atomic<Reserve> reserve_ = Reserve::nothing;
  std::mutex reserving_;
  std::atomic<uint64_t> reserved_bytes_ = 0;
  std::atomic<bool> padded_ = false;

  std::atomic<unsigned> steps_left_ = 1;  // the seal, and each piece of background work
  std::atomic<bool> abandoned_ = false;
  std::shared_mutex working_;
};

}  // namespace cleave::io
