// What decompression and text conversion have in common: one stream of bytes becomes another.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cleave/error.hpp"
#include "io/buffer.h"

namespace cleave::io {

// The most bytes that it takes to tell how an input is encoded. They are its "mark".
inline constexpr size_t mark_bytes = 4;
// The room that a decoder is given at least: one zstd block.
inline constexpr size_t least_room_bytes = 128 * KiB;

// Decodes one input, or one run of it. Its errors name that input.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // Consumes from the front of `in` and fills the front of `out`, shortening both. It is called again until
  // `in` is used up with room to spare, and consumes no more than its output needs.
  virtual void decode(std::string_view& in, std::span<char>& out) = 0;
  // Whether a new decoder would treat the bytes that follow exactly as this one would.
  virtual bool at_boundary() const = 0;
  // No more bytes follow. Throws if the stream was cut off.
  virtual void finish(std::span<char>& out) = 0;
};

// Hops from header to header of one input, to find where a new decoder can start without decoding anything.
// What it finds is a guess, which Decoder::at_boundary confirms, so a size field that lies does no harm.
class FrameWalker {
 public:
  struct Hop {
    uint64_t distance_bytes = 0;  // from the start of this header to the next; at least this header's size
    size_t header_bytes = 0;      // of the next
    bool is_boundary = false;     // a new decoder can start at the next
  };

  virtual ~FrameWalker() = default;
  // The first header is an empty one at the start of the input. Nothing, if the walk cannot go on.
  virtual std::optional<Hop> hop(std::string_view header) = 0;
};

// Safe on several threads at once. It must outlive its decoders, and so must their paths.
class DecoderFactory {
 public:
  virtual ~DecoderFactory() = default;
  // A mark is shorter than mark_bytes only if the input or its first line is.
  virtual bool recognises(std::string_view mark) const = 0;
  // For the bytes from `offset` on, which is 0 or a boundary.
  virtual std::unique_ptr<Decoder> open(std::string_view mark, const std::string& path, uint64_t offset) = 0;
  // Null if such an input has no boundaries.
  virtual std::unique_ptr<FrameWalker> walker(std::string_view mark) const = 0;
};

std::unique_ptr<DecoderFactory> gzip_decoders();
std::unique_ptr<DecoderFactory> zstd_decoders();
// Recognises every input or, if `encoding` is empty, those with a UTF-16 or UTF-32 BOM.
std::unique_ptr<DecoderFactory> text_decoders(std::string encoding, bool refuses_utf8 = false);

inline Error damaged_stream(const std::string& path, const char* cause) {
  return {Code::bad_data, path, cause, "copy or export the file again"};
}

inline uint64_t read_little_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t at = bytes.size(); at-- > 0;) value = value << 8U | static_cast<unsigned char>(bytes[at]);
  return value;
}

}  // namespace cleave::io
