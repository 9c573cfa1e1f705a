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
constexpr size_t most_kept_context_bytes = 3 * MiB;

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

class ZstdFormat final : public Format {
 public:
  bool claims(std::string_view start) const override { return codec_of(start) == Codec::zstd; }

  std::unique_ptr<Decoder> open(std::string_view /*start*/, const std::string& path) override {
    return std::make_unique<ZstdDecoder>(contexts_, path);
  }

 private:
  Pool<ZstdContext> contexts_;
};

}  // namespace

std::unique_ptr<Format> zstd_format() { return std::make_unique<ZstdFormat>(); }

}  // namespace cleave::io
