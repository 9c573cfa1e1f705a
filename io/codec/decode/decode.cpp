// Reads ahead through the inputs that need decoding, and passes the others straight on.
#include <utility>

#include "io/codec.h"
#include "run_queue.h"

namespace cleave::io {
namespace {

// Looking for more to decode stops after this much that needs none.
constexpr size_t most_plain_bytes = 256 * KiB;

class DecodingSource final : public Source {
 public:
  DecodingSource(Context& context, std::span<const Entry> entries, Sniffer sniffer,
                 const DecodeOptions& options)
      : entries_(entries), sniffer_(std::move(sniffer)), runs_(context, entries, options) {}

  std::optional<Extent> next() override {
    while (true) {
      if (!runs_.empty()) {
        read_ahead();
        if (std::optional<Extent> decoded = runs_.take()) return hand_over(std::move(*decoded));
      }
      if (read_error_) std::rethrow_exception(read_error_);
      std::optional<SniffedExtent> stored = read();
      if (!stored) return std::nullopt;
      if (stored->decoders == nullptr) return hand_over(std::move(stored->extent));
      runs_.push(std::move(*stored));
    }
  }

  void skip_input() override {
    if (!unfinished_input_) return;
    runs_.skip(*unfinished_input_);
    if (!read_error_) sniffer_.skip(*unfinished_input_);
    unfinished_input_.reset();
  }

 private:
  Extent hand_over(Extent extent) {
    // Only now is the decoded size of the earlier runs known.
    if (extent.stored_end) extent.offset = unfinished_input_ ? next_offset_ : 0;
    next_offset_ = extent.offset + extent.size_bytes;
    unfinished_input_ = extent.last ? std::nullopt : std::optional(extent.input);
    return extent;
  }

  std::optional<SniffedExtent> read() {
    std::optional<SniffedExtent> stored = ended_ ? std::nullopt : sniffer_.next();
    ended_ = !stored;
    if (stored)
      plain_bytes_ = stored->decoders != nullptr ? 0 : plain_bytes_ + KiB + stored->extent.size_bytes;
    return stored;
  }

  void read_ahead() {
    while (may_read_ahead()) {
      try {
        if (std::optional<SniffedExtent> stored = read()) runs_.push(std::move(*stored));
      } catch (...) {
        read_error_ = std::current_exception();
      }
    }
  }

  bool may_read_ahead() const {
    if (ended_ || read_error_ || plain_bytes_ >= most_plain_bytes) return false;
    // A pipe may block. That risk is taken only to find runs for other threads, while nothing is ready.
    const size_t input = sniffer_.next_input();
    if (input < entries_.size() && entries_[input].pipe && (!sniffer_.has_cut() || runs_.has_decoded())) {
      return false;
    }
    return runs_.has_room(sniffer_.between_inputs());
  }

  const std::span<const Entry> entries_;
  Sniffer sniffer_;
  RunQueue runs_;                  // after the sniffer, whose factories its threads use
  uint64_t plain_bytes_ = 0;       // read since the latest extent that needed decoding
  std::exception_ptr read_error_;  // its turn comes after the runs
  bool ended_ = false;
  std::optional<size_t> unfinished_input_;
  uint64_t next_offset_ = 0;  // in that input
};

}  // namespace

Codec codec_of(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Codec::gzip;
  if (start.starts_with("\x28\xB5\x2F\xFD")) return Codec::zstd;
  // pzstd, for one, starts with a skippable frame.
  const bool skippable =
      start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  return skippable ? Codec::zstd : Codec::none;
}

std::unique_ptr<Source> decode(Context& context, std::span<const Entry> entries,
                               std::unique_ptr<Source> stored, DecodeOptions options) {
  const auto layer = [&](std::unique_ptr<Source> source, auto... factory) -> std::unique_ptr<Source> {
    DecoderFactories factories;
    (factories.push_back(std::move(factory)), ...);
    return std::make_unique<DecodingSource>(context, entries,
                                            Sniffer(std::move(source), std::move(factories)), options);
  };
  auto decompressed = layer(std::move(stored), gzip_decoders(), zstd_decoders());
  return layer(std::move(decompressed), text_decoders(std::move(options.encoding), options.refuses_utf8));
}

}  // namespace cleave::io
