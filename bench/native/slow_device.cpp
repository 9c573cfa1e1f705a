// Usage: slow-device one-at-a-time|overlapping COMMAND [INPUT | --FLAG[=VALUE]]...
// Runs a job on a simulated device, on which each read and each write moves 100 MB/s.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <span>
#include <thread>

#include "cleave/options.hpp"
#include "commands/commands.h"

namespace {

class SlowDevice final : public cleave::io::Faults {
 public:
  explicit SlowDevice(bool overlaps) : overlaps_(overlaps) {}

  cleave::io::Verdict before(const cleave::io::Call& call) override {
    constexpr size_t ns_per_byte = 10;
    if (call.op != cleave::io::Op::read && call.op != cleave::io::Op::write) return {};
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!overlaps_) lock.lock();
    std::this_thread::sleep_for(std::chrono::nanoseconds(call.size_bytes * ns_per_byte));
    return {};
  }

 private:
  const bool overlaps_;
  std::mutex mutex_;
};

cleave::Job job_of(std::span<char*> words) {
  cleave::Job job{.command = cleave::command_named(words.front())};
  for (const std::string_view word : words.subspan(1)) {
    if (!word.starts_with("--")) {
      job.inputs.emplace_back(word);
      continue;
    }
    const size_t sign = std::min(word.find('='), word.size());
    cleave::set_option(job, word.substr(2, sign - 2), word.substr(std::min(sign + 1, word.size())));
  }
  return job;
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) return 2;
  try {
    SlowDevice device(std::string_view(words[1]) == "overlapping");
    cleave::engine::run_job(job_of({words + 2, words + count}), {.faults = &device});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
