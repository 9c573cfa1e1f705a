#include <sys/stat.h>

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "io/sink.h"
#include "io/text.h"
#include "write/file_writer.h"
#include "write/piece_cursor.h"
#include "write/stream/stream_writer.h"
#include "write/unstaged.h"

namespace cleave::io {
namespace {

// A FIFO or a device, which cannot seek: a write that comes early is kept until its turn. Few are kept,
// since writers wait for the lock while the reader is slow.
class SpecialFileSink final : public Sink {
 public:
  SpecialFileSink(Context& context, std::string path, bool is_fifo)
      : context_(context), path_(std::move(path)), is_fifo_(is_fifo) {}

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override {
    if (total_bytes(pieces) == 0) return;
    const std::lock_guard lock(mutex_);
    if (offset != sent_bytes_) {
      for (const OutputBytes& piece : pieces) early_[offset] += piece.bytes;
      return;
    }
    send(pieces);
    while (auto next = early_.extract(sent_bytes_)) {
      const OutputBytes piece{next.mapped()};
      send({&piece, 1});
    }
  }

  void seal(uint64_t) override {
    writer().check_input();
    descriptor_.close(context_, path_);
  }

 private:
  void send(std::span<const OutputBytes> pieces) {
    writer().write(pieces);
    sent_bytes_ += total_bytes(pieces);
  }

  StreamWriter& writer() {
    if (!writer_) {
      descriptor_ = open_special_file(context_, path_, is_fifo_, Op::create);
      writer_.emplace(context_, descriptor_.get(), path_, tally_);
    }
    return *writer_;
  }

  Context& context_;
  const std::string path_;
  const bool is_fifo_;
  std::mutex mutex_;
  Descriptor descriptor_;
  StreamTally tally_;
  std::optional<StreamWriter> writer_;
  uint64_t sent_bytes_ = 0;
  std::map<uint64_t, std::string> early_;
};

class InPlace final : public UnstagedDestination {
 public:
  InPlace(Context& context, std::string folder)
      : context_(context), folder_(std::move(folder)), files_(make_file_writer(context, false)) {}

  std::vector<Receipt> finish() override {
    files_->finish();
    return UnstagedDestination::finish();
  }

  std::string_view emit() const override { return files_->emit(); }

 private:
  std::unique_ptr<Sink> open_part(const std::string& name, const PartHint& hint) override {
    const std::string path = join_path(folder_, name);
    struct stat status {};
    const bool exists =
        attempt(context_, {Op::stat, path}, [&](size_t) { return stat(path.c_str(), &status); }) == 0;
    if (!exists && errno != ENOENT) throw system_error({Op::create, path}, errno);
    if (!exists || S_ISREG(status.st_mode)) return files_->create(path, path, hint);
    return std::make_unique<SpecialFileSink>(context_, path, S_ISFIFO(status.st_mode));
  }

  Context& context_;
  std::string folder_;
  std::unique_ptr<FileWriter> files_;
};

}  // namespace

std::unique_ptr<Destination> open_in_place(Context& context, std::string folder) {
  return std::make_unique<InPlace>(context, std::move(folder));
}

}  // namespace cleave::io
