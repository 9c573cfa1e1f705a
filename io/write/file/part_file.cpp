#include "write/file/part_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "write/piece_cursor.h"

namespace cleave::io {
namespace {

constexpr uint64_t least_reserved_bytes = 128 * KiB;
constexpr uint64_t largest_reserve_step_bytes = 256 * MiB;
constexpr uint64_t write_back_step_bytes = 8 * MiB;
// syncfs also waits for what other programs have written, so a few files are better off without it.
constexpr uint64_t most_small_files_synced_singly = 128;

// The estimate while it holds, and after that steps that grow with the file.
uint64_t size_to_reserve(uint64_t end, uint64_t expected_bytes) {
  const bool estimate_holds = expected_bytes != unknown_size && end <= expected_bytes;
  return std::min(estimate_holds ? expected_bytes : end + end / 2, end + largest_reserve_step_bytes);
}

}  // namespace

PartFile::PartFile(WriterState& writer, std::string path, std::string shown_path, uint64_t expected_bytes)
    : writer_(writer),
      file_(writer.descriptors, std::move(path), std::move(shown_path)),
      expected_bytes_(expected_bytes) {}

void PartFile::reserve(uint64_t end) {
  if (reserve_ == Reserve::nothing || end <= reserved_bytes_) return;
  const std::lock_guard lock(reserving_);
  const uint64_t from = reserved_bytes_;
  const uint64_t to = round_up(size_to_reserve(end, expected_bytes_), page_bytes);
  if (end <= from || to < least_reserved_bytes) return;
  const int mode = reserve_ == Reserve::inside_size ? 0 : FALLOC_FL_KEEP_SIZE;
  const ssize_t result = file_.attempt(Op::allocate, 0, [&](int descriptor, size_t) {
    return fallocate(descriptor, mode, static_cast<off_t>(from), static_cast<off_t>(to - from));
  });
  if (result != 0) reserve_ = Reserve::nothing;
  reserved_bytes_ = to;  // a failed call may keep some of the space
}

void PartFile::write_cached(uint64_t offset, std::span<const OutputBytes> pieces) {
  const size_t size_bytes = total_bytes(pieces);
  if (size_bytes == 0) return;
  reserve(offset + size_bytes);
  file_.write(offset, pieces);
  write_back_behind(offset, size_bytes);
}

void PartFile::write_direct(uint64_t offset, std::span<const OutputBytes> pieces) {
  padded_ = true;
  reserve(offset + total_bytes(pieces));
  file_.write(offset, pieces);
}

void PartFile::write_back_behind(uint64_t offset, uint64_t size_bytes) {
  const uint64_t first_step = std::max<uint64_t>(offset / write_back_step_bytes, 1);
  const uint64_t last_step = (offset + size_bytes) / write_back_step_bytes;
  if (!writer_.sync || last_step <= first_step) return;
  // One step behind, where other workers have finished too.
  const auto from = static_cast<off_t>((first_step - 1) * write_back_step_bytes);
  const auto size = static_cast<off_t>((last_step - first_step) * write_back_step_bytes);
  // This makes nothing durable, so the fault seam must not take it for a sync. The sync reports its errors.
  file_.attempt(Op::allocate, 0, [&](int descriptor, size_t) {
    return sync_file_range(descriptor, from, size, SYNC_FILE_RANGE_WRITE);
  });
}

void PartFile::in_background(WorkQueue& queue, std::function<void()> work) {
  ++steps_left_;
  queue.submit([part = shared_from_this(), step = std::move(work)] {
    const std::shared_lock working(part->working_);
    if (part->abandoned_) return;
    step();
    part->end_step();
  });
}

void PartFile::seal(uint64_t size_bytes) {
  size_bytes_ = size_bytes;
  writer_.sealed_bytes += size_bytes;
  writer_.latest_size_bytes = size_bytes;
  end_step();
}

void PartFile::abandon() {
  abandoned_ = true;
  const std::lock_guard wait_for_work(working_);
}

void PartFile::end_step() {
  if (--steps_left_ == 0 && !abandoned_) complete();
}

void PartFile::complete() {
  if (padded_ || reserved_bytes_ > round_up(size_bytes_, page_bytes)) {
    file_.require(Op::truncate, 0, [&](int descriptor, size_t) {
      return ftruncate(descriptor, static_cast<off_t>(size_bytes_));
    });
  }
  if (!writer_.sync || leave_to_sync_all()) return file_.close();
  writer_.syncs.submit([part = shared_from_this()] {
    part->file_.require(Op::sync_file, 0, [](int descriptor, size_t) { return fdatasync(descriptor); });
    part->file_.close();
  });
}

// Each fdatasync waits for the device, which thousands of small files cannot afford.
bool PartFile::leave_to_sync_all() {
  if (size_bytes_ >= least_direct_file_bytes || !writer_.file_system->can_sync_all()) return false;
  if (++writer_.small_files <= most_small_files_synced_singly) return false;
  writer_.needs_sync_all = true;
  return true;
}

}  // namespace cleave::io
