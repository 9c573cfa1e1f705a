// Reads zstd frames, one after another, a block at a time.
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

#include "cleave/error.hpp"
#include "decoder.h"
#include "io/codec.h"
#include "io/pool.h"

namespace cleave::io {
namespace {

static_assert(least_room_bytes >= ZSTD_BLOCKSIZE_MAX);

// A context keeps its window, so one that has had a long window is not worth keeping.
constexpr size_t most_kept_context_bytes = 9 * MiB;

struct ZstdContext {
  ZstdContext() {
    if (!handle) throw std::bad_alloc();
  }
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> handle{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(Pool<ZstdContext>& contexts, const std::string& path)
      : contexts_(contexts), path_(path), context_(contexts.take()) {}

  // zstd decodes all the blocks that it is offered, so it is offered just the one that it asks for.
  void decode(std::string_view& in, std::span<char>& out) override {
    if (in.empty()) return;
    ZSTD_inBuffer input{in.data(), std::min(in.size(), wanted_bytes_ == 0 ? mark_bytes : wanted_bytes_), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    wanted_bytes_ = ZSTD_decompressStream(context_->handle.get(), &output, &input);
    if (ZSTD_isError(wanted_bytes_) != 0) fail_with(wanted_bytes_);
    in.remove_prefix(input.pos);
    out = out.subspan(output.pos);
  }

  bool at_boundary() const override { return wanted_bytes_ == 0; }

  void finish(std::span<char>& /*out*/) override {
    if (wanted_bytes_ != 0) fail("the zstd stream is cut off");
    if (ZSTD_sizeof_DCtx(context_->handle.get()) <= most_kept_context_bytes) {
      contexts_.give_back(std::move(context_));
    }
  }

 private:
  [[noreturn]] void fail_with(size_t result) const {
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_memory_allocation:
        throw std::bad_alloc();
      case ZSTD_error_frameParameter_windowTooLarge:  // libzstd's own limit
        throw Error(Code::limit, path_, "the zstd stream needs a window of more than 128 MiB",
                    "pipe it in through zstd -dc --long=31");
      case ZSTD_error_dictionary_wrong:
        throw Error(Code::bad_data, path_, "the zstd stream needs a dictionary",
                    "pipe it in through zstd -dc -D DICTIONARY");
      case ZSTD_error_prefix_unknown:
        fail("there is garbage after the zstd stream");
      case ZSTD_error_checksum_wrong:
        fail("the zstd stream does not match its checksum");
      default:
        fail("the zstd stream is corrupt");
    }
  }

  [[noreturn]] void fail(const char* cause) const { throw damaged_stream(path_, cause); }

  Pool<ZstdContext>& contexts_;
  const std::string& path_;
  std::unique_ptr<ZstdContext> context_;
  size_t wanted_bytes_ = 0;  // 0 between frames
};

// A frame does not hold its stored size, but each of its blocks does (RFC 8878, section 3.1).
class ZstdWalker final : public FrameWalker {
 public:
  std::optional<Hop> hop(std::string_view header) override {
    const uint64_t value = read_little_endian(header);
    switch (field_) {
      case Field::start:
        return to(Field::magic, 0);
      case Field::magic:
        if (codec_of(header) != Codec::zstd) return std::nullopt;
        return to(value == ZSTD_MAGICNUMBER ? Field::descriptor : Field::skippable_size, header.size());
      case Field::skippable_size:
        return to(Field::magic, header.size() + value);
      case Field::descriptor: {
        const bool single_segment = (value & 0x20U) != 0;
        const uint64_t window_bytes = single_segment ? 0 : 1;
        const uint64_t dictionary_bytes = (1U << (value & 3U)) / 2;
        const uint64_t content_size_bytes = value >> 6U == 0 ? 1 - window_bytes : 1U << (value >> 6U);
        checksum_bytes_ = (value & 4U) != 0 ? 4 : 0;
        return to(Field::block, header.size() + window_bytes + dictionary_bytes + content_size_bytes);
      }
      case Field::block:
        break;
    }
    const bool is_one_byte_repeated = (value >> 1U & 3U) == 1;
    const uint64_t block_bytes = header.size() + (is_one_byte_repeated ? 1 : value >> 3U);
    const bool is_last = (value & 1U) != 0;
    return is_last ? to(Field::magic, block_bytes + checksum_bytes_) : to(Field::block, block_bytes);
  }

 private:
  enum class Field { start, magic, skippable_size, descriptor, block };

  Hop to(Field field, uint64_t distance_bytes) {
    field_ = field;
    const size_t header_bytes = field == Field::descriptor ? 1 : field == Field::block ? 3 : 4;
    return {distance_bytes, header_bytes, field == Field::magic};
  }

  Field field_ = Field::start;
  uint64_t checksum_bytes_ = 0;
};

class ZstdDecoders final : public DecoderFactory {
 public:
  bool recognises(std::string_view mark) const override { return codec_of(mark) == Codec::zstd; }

  std::unique_ptr<Decoder> open(std::string_view /*mark*/, const std::string& path,
                                uint64_t /*offset*/) override {
    return std::make_unique<ZstdDecoder>(contexts_, path);
  }

  std::unique_ptr<FrameWalker> walker(std::string_view /*mark*/) const override {
    return std::make_unique<ZstdWalker>();
  }

 private:
  Pool<ZstdContext> contexts_;
};

}  // namespace

std::unique_ptr<DecoderFactory> zstd_decoders() { return std::make_unique<ZstdDecoders>(); }

}  // namespace cleave::io
