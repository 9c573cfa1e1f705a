#include "store/transfer/segment_sizes.h"

#include <algorithm>

#include "io/source.h"

namespace cleave::io::store {
namespace {

constexpr size_t steady_steps = 32;

}  // namespace

SegmentSizes::SegmentSizes(UploadLimits limits, uint64_t expected_bytes)
    : limits_(limits), first_bytes_(8 * MiB) {
  if (expected_bytes == unknown_size) return;
  while (capacity_bytes() / 2 < expected_bytes && first_bytes_ < limits_.largest_segment_bytes)
    first_bytes_ *= 2;
}

size_t SegmentSizes::size_of(size_t index) const {
  const size_t step = index / step_segments();
  const size_t doublings = step < steady_steps ? 0 : step - steady_steps + 1;
  return std::min(first_bytes_ << doublings, limits_.largest_segment_bytes);
}

SegmentSizes::SegmentPosition SegmentSizes::place_of(uint64_t offset) const {
  uint64_t step_offset = 0;
  for (size_t index = 0;; index += step_segments()) {
    const size_t size_bytes = size_of(index);
    const size_t within = (offset - step_offset) / size_bytes;
    if (within < step_segments()) return {index + within, step_offset + within * size_bytes, size_bytes};
    step_offset += step_segments() * size_bytes;
  }
}

uint64_t SegmentSizes::end_of_segments_up_to(size_t size_bytes) const {
  uint64_t end = 0;
  for (size_t index = 0; index < limits_.most_segments && size_of(index) <= size_bytes;
       index += step_segments()) {
    end += step_segments() * size_of(index);
  }
  return end;
}

}  // namespace cleave::io::store
