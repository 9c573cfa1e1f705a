// Deals the inputs that need decoding into groups, and hands their extents on in order.
#include <algorithm>
#include <utility>

#include "input_group.h"
#include "io/codec.h"

namespace cleave::io {
namespace {

// Each group may hold a file or two open.
constexpr size_t most_groups = 24;
// Looking for more to decode stops after this much that needs none.
constexpr size_t most_plain_bytes = 256 * KiB;

class DecodingSource final : public Source {
 public:
  DecodingSource(Context& context, std::span<const Entry> entries, Sniffer sniffer,
                 std::shared_ptr<DecodeAhead> ahead)
      : context_(context),
        entries_(entries),
        sniffer_(std::move(sniffer)),
        ahead_(std::move(ahead)),
        groups_ahead_(std::min<size_t>(ahead_->threads, most_groups)) {}

  ~DecodingSource() override {
    for (const auto& group : groups_) group->close();
  }

  std::optional<Extent> next() override {
    while (true) {
      if (std::optional<Extent> decoded = take_from_groups()) return hand_over(std::move(*decoded));
      if (read_error_) std::rethrow_exception(read_error_);
      std::optional<SniffedExtent> stored = read();
      if (!stored) return std::nullopt;
      if (stored->format == nullptr) return hand_over(std::move(stored->extent));
      deal(std::move(*stored));
    }
  }

  void skip_input() override {
    if (!unfinished_input_) return;
    if (!groups_.empty()) groups_.front()->skip(*unfinished_input_);
    if (!read_error_) sniffer_.skip(*unfinished_input_);
    unfinished_input_.reset();
  }

 private:
  Extent hand_over(Extent extent) {
    unfinished_input_ = extent.last ? std::nullopt : std::optional(extent.input);
    return extent;
  }

  // Nothing where all that has been read is used up.
  std::optional<Extent> take_from_groups() {
    while (!groups_.empty()) {
      read_ahead();
      if (std::optional<Extent> decoded = groups_.front()->take()) {
        groups_.front()->start();
        if (decoded->size_bytes >= least_room_bytes) start_later_groups();
        return decoded;
      }
      if (groups_.size() == 1 && !sniffer_.between_inputs() && plain_bytes_ == 0) break;  // it needs more
      groups_.pop_front();
    }
    return std::nullopt;
  }

  std::optional<SniffedExtent> read() {
    std::optional<SniffedExtent> stored = ended_ ? std::nullopt : sniffer_.next();
    ended_ = !stored;
    if (stored) plain_bytes_ = stored->format != nullptr ? 0 : plain_bytes_ + KiB + stored->extent.size_bytes;
    return stored;
  }

  void read_ahead() {
    while (may_read_ahead()) {
      try {
        if (std::optional<SniffedExtent> stored = read()) deal(std::move(*stored));
      } catch (...) {
        read_error_ = std::current_exception();
      }
    }
  }

  bool may_read_ahead() const {
    if (groups_ahead_ == 0 || ended_ || read_error_ || plain_bytes_ >= most_plain_bytes) return false;
    const size_t input = sniffer_.next_input();
    // A pipe may keep us waiting, so nothing that is ready waits for it.
    if (input < entries_.size() && entries_[input].pipe &&
        (sniffer_.between_inputs() || plain_bytes_ != 0 || groups_.front()->has_decoded())) {
      return false;
    }
    if (sniffer_.between_inputs() && groups_.back()->is_full()) return groups_.size() <= groups_ahead_;
    return groups_.back()->has_room_for_stored();
  }

  void deal(SniffedExtent stored) {
    if (groups_.empty() || (stored.extent.offset == 0 && groups_.back()->is_full())) {
      groups_.push_back(std::make_shared<InputGroup>(context_, entries_, *ahead_));
    }
    groups_.back()->push(std::move(stored));
    groups_.back()->start();
  }

  // Memory that has come free goes to the nearest first.
  void start_later_groups() {
    for (size_t index = 1; index < groups_.size(); ++index) groups_[index]->start();
  }

  Context& context_;
  const std::span<const Entry> entries_;
  Sniffer sniffer_;
  const std::shared_ptr<DecodeAhead> ahead_;
  const size_t groups_ahead_;
  std::deque<std::shared_ptr<InputGroup>> groups_;
  uint64_t plain_bytes_ = 0;       // read since the latest extent that needed decoding
  std::exception_ptr read_error_;  // its turn comes after the groups
  bool ended_ = false;
  std::optional<size_t> unfinished_input_;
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
  const auto ahead = std::make_shared<DecodeAhead>(context, options.threads_ahead);
  const auto layer = [&](std::unique_ptr<Source> source, auto... format) -> std::unique_ptr<Source> {
    Formats formats;
    (formats.push_back(std::move(format)), ...);
    return std::make_unique<DecodingSource>(context, entries, Sniffer(std::move(source), std::move(formats)),
                                            ahead);
  };
  auto decompressed = layer(std::move(stored), gzip_format(), zstd_format());
  return layer(std::move(decompressed), text_format(std::move(options.encoding)));
}

}  // namespace cleave::io
