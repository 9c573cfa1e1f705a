// A zstd block may lean on earlier ones: their bytes, their entropy tables and their last three offsets.
// The jobs of zstd's threaded mode cannot, for they are compressed side by side. So each run is made a job,
// without overlap, in a frame that never ends; such jobs join in any order. zstd's manual does not promise
// that, so each encoder is tried before it is handed out.
#include <zstd.h>
#include <zstd_errors.h>
#define XXH_INLINE_ALL  // one library fewer to load at start-up
#include <xxhash.h>

#include <array>
#include <new>
#include <span>

#include "cleave/error.hpp"
#include "encoders.h"
#include "io/pool.h"

namespace cleave::io {
namespace {

using namespace std::string_literals;

// The window, and the size of a job: a longer run becomes several.
constexpr int window_log = 20;
// From this level on, zstd's own tables are larger than the window can fill: 650 MiB at level 22.
constexpr int first_level_with_capped_tables = 9;

size_t checked(size_t result) {
  if (ZSTD_isError(result) == 0) return result;
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  throw Error(Code::internal, "", "zstd compression failed: "s + ZSTD_getErrorName(result));
}

class JobCompressor {
 public:
  explicit JobCompressor(int level) {
    if (!context_) throw std::bad_alloc();
    set(ZSTD_c_compressionLevel, level);
    // One thread works at a time. But zstd spins while no thread is free, and the one that has just
    // woken us may not be, until it gets its core back.
    set(ZSTD_c_nbWorkers, 2);
    set(ZSTD_c_overlapLog, 1);  // none
    set(ZSTD_c_jobSize, 1 << window_log);
    set(ZSTD_c_windowLog, window_log);
    fit_tables_to_runs(level);
    // The first job alone has the frame's header, and counts on the offsets that a frame starts with.
    std::array<char, 64> first_job{};
    compress("-", first_job);
  }

  size_t compress(std::string_view raw, std::span<char> out) {
    ZSTD_inBuffer input{raw.data(), raw.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    while (checked(ZSTD_compressStream2(context_.get(), &output, &input, ZSTD_e_flush)) != 0 ||
           input.pos < input.size) {
      if (output.pos == output.size) throw Error(Code::internal, "", "zstd exceeded its own size bound");
    }
    return output.pos;
  }

 private:
  void fit_tables_to_runs(int level) {
    if (level == ZSTD_CLEVEL_DEFAULT) {
      // Tables that stay in the cache: a third faster on CSV and JSON, and within 3% in size.
      set(ZSTD_c_hashLog, 15);
      set(ZSTD_c_chainLog, 14);
      set(ZSTD_c_minMatch, 6);
    } else if (level >= first_level_with_capped_tables) {
      set(ZSTD_c_hashLog, window_log);
      set(ZSTD_c_chainLog, window_log);
    }
  }

  void set(ZSTD_cParameter parameter, int value) {
    checked(ZSTD_CCtx_setParameter(context_.get(), parameter, value));
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

// The layout is that of RFC 8878, section 3.1.1.
class ZstdEnvelope final : public Envelope {
 public:
  ZstdEnvelope() { XXH64_reset(&hash_, 0); }

  std::string opening() const override {
    constexpr char has_checksum = 0x04;
    constexpr char window = (window_log - 10) << 3;
    return little_endian(ZSTD_MAGICNUMBER) + has_checksum + window;
  }

  void add(std::string_view raw, const Encoded& /*encoded*/) override {
    XXH64_update(&hash_, raw.data(), raw.size());
  }

  // An empty last block, then the checksum.
  std::string closing() const override {
    return "\x01\0\0"s + little_endian(static_cast<uint32_t>(XXH64_digest(&hash_)));
  }

 private:
  XXH64_state_t hash_;
};

class ZstdEncoder final : public Encoder {
 public:
  ZstdEncoder(BufferPool& buffers, int level) : buffers_(buffers), level_(level) {}

  Encoded encode(std::string_view raw) override {
    const size_t most_bytes = checked(ZSTD_compressBound(raw.size()));
    Encoded encoded{buffers_.take(most_bytes)};
    std::unique_ptr<JobCompressor> compressor = compressors_.take(level_);
    encoded.size_bytes = compressor->compress(raw, {encoded.buffer.data(), most_bytes});
    compressors_.give_back(std::move(compressor));
    return encoded;
  }

  std::unique_ptr<Envelope> envelope() const override { return std::make_unique<ZstdEnvelope>(); }

 private:
  BufferPool& buffers_;
  const int level_;
  Pool<JobCompressor> compressors_;
};

}  // namespace

std::unique_ptr<Encoder> make_zstd_encoder(BufferPool& buffers, int level) {
  if (ZSTD_cParam_getBounds(ZSTD_c_nbWorkers).upperBound < 1) {
    throw Error(Code::usage, "", "writing zstd needs a libzstd that was built with threads",
                "install one, or pass --compress gzip");
  }
  auto encoder = std::make_unique<ZstdEncoder>(buffers, level);
  if (!zstd_runs_join(*encoder)) {
    throw Error(Code::usage, "",
                "libzstd "s + ZSTD_versionString() + " makes blocks that cannot be joined into one frame",
                "install another version, or pass --compress gzip");
  }
  return encoder;
}

}  // namespace cleave::io
