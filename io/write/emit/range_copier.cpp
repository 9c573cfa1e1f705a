#include "write/emit/range_copier.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace cleave::io {
namespace {

// Steps that end on multiples of this let the page cache use large folios. One fits a widened pipe however
// the input's pages fall.
constexpr uint64_t step_bytes = 512 * KiB;

uint64_t step_end(uint64_t offset, const CopyRange& range) {
  return std::min<uint64_t>(round_up(offset + 1, step_bytes), range.end());
}

}  // namespace

CopyRange take_range(std::span<const OutputBytes>& pieces, uint64_t offset) {
  CopyRange range{pieces.front().file, pieces.front().file_offset, offset};
  while (!pieces.empty() && pieces.front().file == range.input &&
         (!range.input || pieces.front().file_offset == range.input_offset + range.size_bytes)) {
    range.size_bytes += pieces.front().bytes.size();
    pieces = pieces.subspan(1);
  }
  return range;
}

bool RangeCopier::try_clone(const CopyRange& blocks) {
  const file_clone_range request{blocks.input->descriptor(), blocks.input_offset, blocks.size_bytes,
                                 blocks.offset};
  const ssize_t result = part_.file().attempt(Op::write, blocks.size_bytes, [&](int descriptor, size_t) {
    return ioctl(descriptor, FICLONERANGE, &request);
  });
  if (result != 0) require_only_refused(errno);
  return result == 0;
}

void RangeCopier::clone(const CopyRange& range) {
  const CopyRange blocks = range.blocks();
  // To the kernel, a length of 0 means all the rest of the file.
  if (blocks.size_bytes == 0 || !try_clone(blocks)) return read_and_write(range);
  part_.writer().cloned_bytes += blocks.size_bytes;
  read_and_write(range.slice(range.offset, blocks.offset));
  read_and_write(range.slice(blocks.end(), range.end()));
}

void RangeCopier::splice(const CopyRange& range) {
  part_.reserve(range.end());
  uint64_t offset = range.offset;
  while (offset < range.end() && open_pipe()) {
    offset += splice_step(range.slice(offset, step_end(offset, range)));
  }
  part_.writer().spliced_bytes += offset - range.offset;
  part_.write_back_behind(range.offset, offset - range.offset);
  read_and_write(range.slice(offset, range.end()));
}

bool RangeCopier::open_pipe() {
  if (!can_splice_ || pipe_.writing) return can_splice_;
  pipe_ = try_open_pipe(context_, {Op::spawn, "a pipe"});
  if (!pipe_.writing) return can_splice_ = false;
  widen_pipe(pipe_.writing.get());
  return true;
}

// Returns how many bytes reached the part.
uint64_t RangeCopier::splice_step(const CopyRange& step) {
  const ssize_t piped =
      attempt(context_, {Op::read, step.input->path(), {}, step.size_bytes}, [&](size_t size) {
        auto from = static_cast<off64_t>(step.input_offset);
        return ::splice(step.input->descriptor(), &from, pipe_.writing.get(), nullptr, size, 0);
      });
  can_splice_ = piped > 0;  // if not, reading will tell whether the input is bad or has shrunk
  ssize_t moved = 0;
  while (can_splice_ && moved < piped) {
    const ssize_t result = part_.file().attempt(Op::write, piped - moved, [&](int descriptor, size_t size) {
      auto to = static_cast<off64_t>(step.offset + moved);
      return ::splice(pipe_.reading.get(), nullptr, descriptor, &to, size, 0);
    });
    if (result < 0) require_only_refused(errno);
    can_splice_ = result > 0;
    if (can_splice_) moved += result;
  }
  return moved;
}

void RangeCopier::read_and_write(const CopyRange& range) {
  if (range.size_bytes == 0) return;
  const Buffer buffer = context_.buffers().take(step_bytes);
  for (uint64_t offset = range.offset; offset < range.end() && !part_.abandoned();) {
    part_.writer().stop.check();
    const CopyRange step = range.slice(offset, step_end(offset, range));
    step.input->read(step.input_offset, {buffer.data(), step.size_bytes});
    const OutputBytes piece{{buffer.data(), step.size_bytes}};
    part_.write_cached(offset, {&piece, 1});
    offset = step.end();
  }
}

// File systems and sandboxes have many ways to say "not like that", and few to say that the disk failed.
void RangeCopier::require_only_refused(int error) {
  if (error == EIO || error == ENOSPC || error == EDQUOT || error == EFBIG) {
    throw part_.file().error(Op::write, error);
  }
}

}  // namespace cleave::io
