// What the tests of writing share: an input to copy from, and a job with faults.
#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <future>

#include "io/sink.h"
#include "local/system.h"
#include "support/errors.h"
#include "support/faults.h"
#include "support/random_bytes.h"
#include "support/scratch.h"

namespace cleave::io {

using test::failure_of;
using test::open_descriptors;
using test::random_bytes;

struct TestInput final : InputFile {
  TestInput(std::string file_path, std::string content)
      : name(std::move(file_path)), bytes(std::move(content)) {
    std::ofstream(name, std::ios::binary) << bytes;
    opened = Descriptor(open(name.c_str(), O_RDONLY | O_CLOEXEC));
  }

  const std::string& path() const override { return name; }
  int descriptor() const override { return opened.get(); }
  bool cached() const override { return warm; }
  void read(uint64_t offset, std::span<char> into) const override {
    bytes.copy(into.data(), into.size(), offset);
  }
  void require_unchanged() const override {
    if (changed) throw Error(Code::changed, name, "changed");
  }

  std::string name;
  std::string bytes;
  Descriptor opened;
  bool warm = true;
  std::atomic<bool> changed = false;
};

inline OutputBytes piece_of(const std::shared_ptr<TestInput>& input, size_t offset = 0,
                            size_t size = SIZE_MAX) {
  return {std::string_view(input->bytes).substr(offset, size), input, offset};
}

inline void write_piece(Sink& sink, uint64_t offset, const OutputBytes& piece) {
  sink.write(offset, {&piece, 1});
}

inline void write_whole(Sink& sink, const OutputBytes& piece) {
  write_piece(sink, 0, piece);
  sink.seal(piece.bytes.size());
}

struct Rig final : Faults {
  explicit Rig(Emit emit = Emit::automatic, unsigned threads = 4)
      : context(
            {.threads = threads, .emit = emit, .cancelled = [this] { return cancelled(); }, .faults = this}) {
  }

  Verdict before(const Call& call) override { return fault(call); }

  std::shared_ptr<TestInput> input(size_t size_bytes, unsigned seed = 1) const {
    return std::make_shared<TestInput>(scratch.path("in" + std::to_string(seed)),
                                       random_bytes(size_bytes, seed));
  }

  // Every third call is interrupted, and every third of the others falls short.
  void stutter() {
    fault = [this](const Call& call) {
      const unsigned turn = calls++ % 3;
      return Verdict{turn == 0 ? EINTR : 0, turn == 1 ? call.size_bytes / 3 + 1 : SIZE_MAX};
    };
  }

  test::Scratch scratch;
  std::atomic<unsigned> calls = 0;
  std::function<bool()> cancelled = [] { return false; };
  std::function<Verdict(const Call&)> fault = [](const Call&) { return Verdict{}; };
  Context context;
};

inline void on_threads(unsigned count, const std::function<void()>& work) {
  std::vector<std::future<void>> threads(count);
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

}  // namespace cleave::io
