// Many pieces in few system calls, however short each call falls.
#pragma once

#include <sys/uio.h>

#include <array>
#include <cstddef>

#include "write/piece_cursor.h"

namespace cleave::io {

// The next bytes of a cursor, as writev takes them.
class WriteVector {
 public:
  WriteVector(OutputCursor cursor, size_t most_bytes) {
    for (; !cursor.done() && most_bytes > 0 && size_ < static_cast<int>(ranges_.size()); ++size_) {
      const std::string_view bytes = cursor.take(most_bytes);
      ranges_[size_] = {const_cast<char*>(bytes.data()), bytes.size()};
      most_bytes -= bytes.size();
    }
  }

  const iovec* data() const { return ranges_.data(); }
  int size() const { return size_; }

 private:
  std::array<iovec, UIO_MAXIOV> ranges_;
  int size_ = 0;
};

}  // namespace cleave::io
