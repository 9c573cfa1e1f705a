#include <utility>

#include "io/sink.h"
#include "write/stream/stream_writer.h"
#include "write/unstaged.h"

namespace cleave::io {
namespace {

class StreamSink final : public Sink {
 public:
  explicit StreamSink(StreamWriter& writer) : writer_(writer) {}
  void write(uint64_t, std::span<const OutputBytes> pieces) override { writer_.write(pieces); }
  void seal(uint64_t) override { writer_.check_input(); }

 private:
  StreamWriter& writer_;
};

class Stream final : public UnstagedDestination {
 public:
  Stream(Context& context, int descriptor, std::string label)
      : writer_(context, descriptor, std::move(label), tally_) {
    writer_.widen_pipe();
  }

  bool sequential() const override { return true; }
  std::string_view emit() const override { return tally_.emit(); }

 private:
  std::unique_ptr<Sink> open_part(const std::string&, const PartHint&) override {
    return std::make_unique<StreamSink>(writer_);
  }

  StreamTally tally_;
  StreamWriter writer_;
};

}  // namespace

std::unique_ptr<Destination> open_stream(Context& context, int descriptor, std::string label) {
  return std::make_unique<Stream>(context, descriptor, std::move(label));
}

}  // namespace cleave::io
