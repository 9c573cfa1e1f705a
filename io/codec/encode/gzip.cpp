// Each run is deflate blocks that end on a byte, refer to nothing before them, and are not final.
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <span>

#include "cleave/error.hpp"
#include "encoders.h"
#include "io/pool.h"

namespace cleave::io {
namespace {

using namespace std::string_literals;

constexpr int highest_isal_level = 3;
constexpr std::array<uint32_t, highest_isal_level> isal_table_bytes = {
    ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT, ISAL_DEF_LVL3_DEFAULT};
// Both libraries count bytes in 32 bits.
constexpr size_t most_slice_bytes = 16 * MiB;

// Bytes that do not compress are stored, at five bytes a block.
size_t most_deflated_bytes(size_t raw_bytes) { return raw_bytes + raw_bytes / 256 + KiB; }

const uint8_t* as_bytes(std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); }

[[noreturn]] void fail(int status) {
  throw Error(Code::internal, "", "gzip compression failed with status " + std::to_string(status));
}

class IsalDeflater {
 public:
  explicit IsalDeflater(int level) : level_(level) {}

  // With no history, ISA-L 2.30 hashes its stream's address in place of the first bytes, so equal rows would
  // give unequal files. The first byte therefore goes in a stored block, and is the history of the rest.
  size_t deflate(std::string_view raw, std::span<char> out) {
    const std::string stored = "\0\x01\0\xFE\xFF"s + raw.front();
    std::ranges::copy(stored, out.begin());
    auto* const bytes = const_cast<uint8_t*>(as_bytes(raw));
    isal_deflate_init(&stream_);
    stream_.level = level_;
    stream_.level_buf = tables_;
    stream_.level_buf_size = isal_table_bytes.at(level_ - 1);
    stream_.flush = SYNC_FLUSH;
    stream_.next_in = bytes + 1;
    stream_.avail_in = raw.size() - 1;
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data() + stored.size());
    stream_.avail_out = out.size() - stored.size();
    int status = isal_deflate_set_dict(&stream_, bytes, 1);
    if (status == COMP_OK) status = isal_deflate(&stream_);
    if (status != COMP_OK || stream_.avail_in != 0 || stream_.avail_out == 0) fail(status);
    return out.size() - stream_.avail_out;
  }

 private:
  int level_;
  isal_zstream stream_;
  alignas(64) uint8_t tables_[isal_table_bytes.back()];
};

class ZlibDeflater {
 public:
  explicit ZlibDeflater(int level) {
    constexpr int memory_level = 8;  // zlib's default
    if (deflateInit2(&stream_, level, Z_DEFLATED, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ZlibDeflater(const ZlibDeflater&) = delete;
  ZlibDeflater& operator=(const ZlibDeflater&) = delete;
  ~ZlibDeflater() { deflateEnd(&stream_); }

  size_t deflate(std::string_view raw, std::span<char> out) {
    deflateReset(&stream_);
    stream_.next_in = as_bytes(raw);
    stream_.avail_in = raw.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const int status = ::deflate(&stream_, Z_SYNC_FLUSH);
    if (status != Z_OK || stream_.avail_out == 0) fail(status);
    return out.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
};

class GzipEnvelope final : public Envelope {
 public:
  // No name and no time, so that equal rows give equal files.
  std::string opening() const override { return "\x1F\x8B\x08\0\0\0\0\0\0\x03"s; }

  void add(std::string_view raw, const Encoded& encoded) override {
    crc_ = crc32_combine(crc_, encoded.check, static_cast<z_off_t>(raw.size()));
    size_bytes_ += raw.size();
  }

  // An empty final block, then the trailer.
  std::string closing() const override {
    return "\x03\0"s + little_endian(crc_) + little_endian(size_bytes_);
  }

 private:
  uint32_t crc_ = 0;
  uint32_t size_bytes_ = 0;  // gzip keeps it modulo 4 GiB
};

template <class Deflater>
class GzipEncoder final : public Encoder {
 public:
  GzipEncoder(BufferPool& buffers, int level) : buffers_(buffers), level_(level) {}

  Encoded encode(std::string_view raw) override {
    Encoded encoded{buffers_.take(most_deflated_bytes(raw.size()))};
    std::unique_ptr<Deflater> deflater = deflaters_.take(level_);
    for (size_t offset = 0; offset < raw.size(); offset += most_slice_bytes) {
      const std::string_view slice = raw.substr(offset, most_slice_bytes);
      encoded.check = crc32_gzip_refl(encoded.check, as_bytes(slice), slice.size());
      encoded.size_bytes += deflater->deflate(
          slice, {encoded.buffer.data() + encoded.size_bytes, most_deflated_bytes(slice.size())});
    }
    deflaters_.give_back(std::move(deflater));
    return encoded;
  }

  std::unique_ptr<Envelope> envelope() const override { return std::make_unique<GzipEnvelope>(); }

 private:
  BufferPool& buffers_;
  const int level_;
  Pool<Deflater> deflaters_;
};

}  // namespace

std::unique_ptr<Encoder> make_gzip_encoder(BufferPool& buffers, int level) {
  if (level <= highest_isal_level) return std::make_unique<GzipEncoder<IsalDeflater>>(buffers, level);
  return std::make_unique<GzipEncoder<ZlibDeflater>>(buffers, level);
}

}  // namespace cleave::io
