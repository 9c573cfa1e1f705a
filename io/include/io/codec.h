// Compression and text encodings, on the way in and on the way out.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/source.h"

namespace cleave::io {

enum class Codec { none, gzip, zstd };

// By the magic bytes at the start of an input.
Codec codec_of(std::string_view start);

struct DecodeOptions {
  std::string encoding;  // an iconv name, for the inputs that have no BOM
  // How many threads may decode ahead of the reader. With 0, next() does all the work.
  unsigned threads_ahead = 0;
  // The job has no other input, so a profile counts a stream with one decoder as an ordered step.
  bool is_only_input = false;
  // `encoding` may have been meant for other inputs, so one that starts with UTF-8 beyond ASCII is refused.
  bool refuses_utf8 = false;
};

// `stored`, with gzip and zstd inputs decoded and text converted to UTF-8. Other inputs pass untouched.
// Decoded extents, and their `stored_end`, depend on nothing but the input's bytes. They are loaded, and
// hold at most 256 KiB. A zstd window over 128 MiB is Code::limit.
std::unique_ptr<Source> decode(Context& context, std::span<const Entry> entries,
                               std::unique_ptr<Source> stored, DecodeOptions options);

// A run of bytes, compressed without regard to any other run.
struct Encoded {
  Buffer buffer;
  size_t size_bytes = 0;
  uint32_t check = 0;  // the codec's own note for Envelope::add

  std::string_view bytes() const { return {buffer.data(), size_bytes}; }
};

// Makes one gzip member or zstd frame out of an opening, any encoded runs, and a closing.
class Envelope {
 public:
  virtual ~Envelope() = default;
  virtual std::string opening() const = 0;
  // For each run, in the order in which they are stored.
  virtual void add(std::string_view raw, const Encoded& encoded) = 0;
  virtual std::string closing() const = 0;  // always of one size
};

class Encoder {
 public:
  virtual ~Encoder() = default;
  // Safe on several threads at once. The same bytes always give the same result.
  virtual Encoded encode(std::string_view raw) = 0;
  virtual std::unique_ptr<Envelope> envelope() const = 0;
};

// Null for Codec::none. Throws Code::usage for a level that the codec does not have.
std::unique_ptr<Encoder> make_encoder(Context& context, Codec codec, std::optional<int> level);

}  // namespace cleave::io
