// The encoders behind make_encoder, which has checked their levels.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/codec.h"

namespace cleave::io {

std::unique_ptr<Encoder> make_gzip_encoder(BufferPool& buffers, int level);
std::unique_ptr<Encoder> make_zstd_encoder(BufferPool& buffers, int level);

// Whether runs that tempt a zstd encoder to depend on what came before them still decode in another order.
bool zstd_runs_join(Encoder& encoder);

inline std::string little_endian(uint32_t value) {
  return {static_cast<char>(value), static_cast<char>(value >> 8), static_cast<char>(value >> 16),
          static_cast<char>(value >> 24)};
}

}  // namespace cleave::io
