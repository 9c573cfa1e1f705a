// A buffer as the bytes of any number of extents.
#pragma once

#include <memory>
#include <utility>

#include "io/buffer.h"

namespace cleave::io {

// The start of a buffer, which goes back to its pool with the last copy of the result.
inline std::shared_ptr<char> share(Buffer buffer) {
  const auto owner = std::make_shared<Buffer>(std::move(buffer));
  return {owner, owner->data()};
}

}  // namespace cleave::io
