// Where segments are gathered when memory cannot hold them: one sparse temporary file without a name.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "local/system.h"
#include "store/transfer/segment_sizes.h"
#include "write/piece_cursor.h"

namespace cleave::io::store {

class Spool {
 public:
  // Room for one segment. It takes disk space only as it is written, and gives it back when destroyed.
  class Region {
   public:
    Region(Spool& spool, size_t size_bytes);
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    ~Region();

    void write(size_t offset, std::string_view bytes) const;
    void read(size_t offset, std::span<char> into) const;

   private:
    Spool& spool_;
    size_t size_bytes_;
    uint64_t start_ = 0;
  };

  explicit Spool(const Context& context);

 private:
  const Context& context_;
  const std::string folder_;
  std::mutex mutex_;
  Descriptor file_;  // created for the first region
  uint64_t end_ = 0;
  std::multimap<size_t, uint64_t> vacant_;  // starts, by size
};

struct SpooledSegment {
  size_t index = 0;
  size_t size_bytes = 0;
  std::unique_ptr<Spool::Region> region;
};

// As io::Segments, but with next to no memory.
class SpooledSegments {
 public:
  using Receive = std::function<void(SpooledSegment)>;

  SpooledSegments(Spool& spool, const SegmentSizes& sizes, Receive receive)
      : spool_(spool), sizes_(sizes), receive_(std::move(receive)) {}

  // Takes all that the cursor has left.
  void write(uint64_t offset, OutputCursor& cursor);
  void seal(uint64_t size_bytes);

 private:
  const Spool::Region& region_at(const SegmentSizes::SegmentPosition& place);
  void count_filled(const SegmentSizes::SegmentPosition& place, size_t size_bytes);

  Spool& spool_;
  const SegmentSizes& sizes_;
  Receive receive_;
  std::mutex mutex_;
  std::map<uint64_t, SpooledSegment> open_;  // by offset; each size is what has been filled
};

}  // namespace cleave::io::store
