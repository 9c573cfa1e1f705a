// How an object of unknown size is cut into S3's parts or Azure's blocks, which we both call segments.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cleave::io::store {

struct UploadLimits {
  size_t most_segments = 0;
  size_t largest_segment_bytes = 0;
};

// Segments stay at 8 MiB for 64% of the allowed count (50 GiB on S3), and then double at every 2% of it.
class SegmentSizes {
 public:
  struct SegmentPosition {
    size_t index = 0;
    uint64_t offset = 0;
    size_t size_bytes = 0;
  };

  // Only an object that is expected to outgrow that starts with larger ones.
  SegmentSizes(UploadLimits limits, uint64_t expected_bytes);

  size_t size_of(size_t index) const;
  // The segment that holds a byte, which must be below capacity_bytes().
  SegmentPosition place_of(uint64_t offset) const;
  // Where the first segment that is larger than `size_bytes` starts.
  uint64_t end_of_segments_up_to(size_t size_bytes) const;
  uint64_t capacity_bytes() const { return end_of_segments_up_to(SIZE_MAX); }

 private:
  size_t step_segments() const { return limits_.most_segments / 50; }

  UploadLimits limits_;
  size_t first_bytes_;
};

}  // namespace cleave::io::store
