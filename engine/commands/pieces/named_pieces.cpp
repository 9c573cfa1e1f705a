#include "commands/pieces/named_pieces.h"

#include <unistd.h>

#include <exception>
#include <functional>
#include <utility>

namespace cleave::engine {
namespace {

// Opens its piece at the first write. With no piece, it drops the bytes.
class LateSink final : public io::Sink {
 public:
  using Opener = std::function<std::unique_ptr<io::Sink>()>;
  explicit LateSink(Opener open) : open_(std::move(open)) {}

  void write(uint64_t offset, std::span<const io::OutputBytes> pieces) override {
    if (io::Sink* sink = opened()) sink->write(offset, pieces);
  }

  void seal(uint64_t size_bytes) override {
    if (io::Sink* sink = opened()) sink->seal(size_bytes);
  }

 private:
  io::Sink* opened() {
    if (sink_) return sink_.get();
    std::unique_ptr<io::Sink> sink = open_();
    if (!sink) return nullptr;
    sink_ = std::move(sink);
    return sink_.get();
  }

  Opener open_;
  std::unique_ptr<io::Sink> sink_;
};

std::unique_ptr<io::Destination> open_target(io::Context& context, const PieceJob& job) {
  if (job.descriptor) {
    return io::open_stream(context, *job.descriptor,
                           job.descriptor == STDOUT_FILENO ? "standard output" : "the output");
  }
  return job.filter ? io::open_filter(context, *job.filter, "") : io::open_in_place(context, "");
}

class NamedPieces final : public io::Destination {
 public:
  NamedPieces(io::Context& context, const PieceJob& job, std::optional<uint64_t> only_piece)
      : job_(job), only_piece_(only_piece), target_(open_target(context, job)) {}

  // A block's pieces are all placed before any is written. So a failure here waits for its own write, and a
  // sequential piece is not named until the one before it has ended.
  std::unique_ptr<io::Sink> create(const std::string&, const io::PartHint& hint) override {
    const uint64_t piece = created_++;
    if (sequential()) return std::make_unique<LateSink>([this, piece, hint] { return open(piece, hint); });
    try {
      if (!failure_) {
        if (std::unique_ptr<io::Sink> sink = open(piece, hint)) return sink;
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    return std::make_unique<LateSink>([failure = failure_]() -> std::unique_ptr<io::Sink> {
      if (failure) std::rethrow_exception(failure);
      return nullptr;
    });
  }

  bool sequential() const override { return target_->sequential(); }
  std::vector<io::Receipt> finish() override { return target_->finish(); }
  void publish(std::span<const io::Receipt> parts, std::span<const std::string> replaced) override {
    target_->publish(parts, replaced);
  }
  void discard() override { target_->discard(); }

 private:
  std::unique_ptr<io::Sink> open(uint64_t piece, const io::PartHint& hint) {
    if (piece > only_piece_.value_or(piece)) throw PastOnlyPiece();
    if (piece < only_piece_.value_or(piece)) return nullptr;
    return target_->create(job_.descriptor ? "" : job_.name(job_.only_piece.value_or(piece)), hint);
  }

  const PieceJob& job_;
  const std::optional<uint64_t> only_piece_;
  std::unique_ptr<io::Destination> target_;
  uint64_t created_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<io::Destination> open_named_pieces(io::Context& context, const PieceJob& job,
                                                   std::optional<uint64_t> only_piece) {
  return std::make_unique<NamedPieces>(context, job, only_piece);
}

}  // namespace cleave::engine
