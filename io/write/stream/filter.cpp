#include <optional>
#include <utility>

#include "io/sink.h"
#include "io/text.h"
#include "write/stream/command.h"
#include "write/stream/stream_writer.h"
#include "write/unstaged.h"

namespace cleave::io {
namespace {

class FilterSink final : public Sink {
 public:
  FilterSink(Context& context, const std::string& text, std::string path, const PartHint& hint,
             StreamTally& tally)
      : context_(context), text_(text), path_(std::move(path)), hint_(hint), tally_(tally) {}

  // A command may stop reading, as `head` does: its exit status says whether all is well.
  void write(uint64_t, std::span<const OutputBytes> pieces) override {
    start();
    if (reading_ && !writer_->try_write(pieces)) {
      reading_ = false;
      command_->wait();
    }
  }

  void seal(uint64_t) override {
    start();
    // Before, so that the command never sees a bad part end; after, since the pipe held the input's own
    // pages.
    writer_->check_input();
    if (reading_) command_->wait();
    writer_->check_input();
  }

 private:
  void start() {
    if (writer_) return;
    command_.emplace(context_, text_, "FILE", path_, Command::Piped::input);
    writer_.emplace(context_, command_->pipe(), path_, tally_);
    if (!hint_.one_of_many_open) writer_->widen_pipe();
  }

  Context& context_;
  const std::string& text_;
  std::string path_;
  PartHint hint_;
  StreamTally& tally_;
  std::optional<Command> command_;
  std::optional<StreamWriter> writer_;
  bool reading_ = true;
};

class Filter final : public UnstagedDestination {
 public:
  Filter(Context& context, std::string command, std::string folder)
      : context_(context), command_(std::move(command)), folder_(std::move(folder)) {}

  bool sequential() const override { return true; }
  std::string_view emit() const override { return tally_.emit(); }

 private:
  std::unique_ptr<Sink> open_part(const std::string& name, const PartHint& hint) override {
    return std::make_unique<FilterSink>(context_, command_, join_path(folder_, name), hint, tally_);
  }

  Context& context_;
  std::string command_;
  std::string folder_;
  StreamTally tally_;
};

}  // namespace

std::unique_ptr<Destination> open_filter(Context& context, std::string command, std::string folder) {
  return std::make_unique<Filter>(context, std::move(command), std::move(folder));
}

}  // namespace cleave::io
