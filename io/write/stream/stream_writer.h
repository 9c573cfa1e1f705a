// Appends to a descriptor of any kind, without ever waiting in the kernel where a job cannot be cancelled.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/sink.h"
#include "local/system.h"

namespace cleave::io {

// The bytes that went each way, for the report.
struct StreamTally {
  uint64_t written_bytes = 0;
  uint64_t spliced_bytes = 0;

  std::string_view emit() const { return spliced_bytes > written_bytes ? "splice" : "write"; }
};

// One caller at a time.
class StreamWriter {
 public:
  // `descriptor` stays the caller's, and keeps its flags. Errors name `label`.
  StreamWriter(Context& context, int descriptor, std::string label, StreamTally& tally);

  // Fewer, larger handovers to the reader of a pipe. Each user may have only so much of such memory.
  void widen_pipe() const;

  // False if the reader has gone, which raises no SIGPIPE.
  [[nodiscard]] bool try_write(std::span<const OutputBytes> pieces);
  // A reader that has gone is an error.
  void write(std::span<const OutputBytes> pieces);

  // Throws Code::changed if the input that was last spliced from has changed.
  void check_input() const;

 private:
  enum class Kind {
    file,         // nobody reads it, so a write never waits for long
    nonblocking,  // a write takes what fits
    socket,       // a write can be told to take what fits
    blocking,     // only a small write after poll() is sure not to wait
  };

  void make_nonblocking();
  bool worth_splicing(const OutputBytes& piece) const;
  size_t splice_from_input(const OutputBytes& piece);
  bool write_from_memory(std::span<const OutputBytes> pieces);
  void wait_for_room() const;

  Context& context_;
  int descriptor_;
  std::string label_;
  StreamTally& tally_;
  Descriptor reopened_;
  Kind kind_ = Kind::file;
  bool is_pipe_ = false;
  bool can_splice_ = false;
  std::shared_ptr<InputFile> spliced_input_;
};

}  // namespace cleave::io
