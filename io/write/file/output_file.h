// A file being written, whose descriptor is borrowed from a budget: far more files are open than descriptors.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <span>
#include <string>

#include "io/sink.h"
#include "local/system.h"

namespace cleave::io {

class OutputFile;

// A quarter of the process's limit: inputs, rings, pipes and the host program need the rest.
size_t descriptors_for_output();

// When it runs out, the file that has lain idle longest is closed.
class DescriptorBudget {
 public:
  explicit DescriptorBudget(const Context& context);

 private:
  friend class OutputFile;
  void take();
  void give_back();

  const Context& context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t free_;
  std::list<OutputFile*> idle_;
};

// Safe on several threads at once. The first use creates or truncates the file.
class OutputFile {
 public:
  OutputFile(DescriptorBudget& budget, std::string path, std::string shown_path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Calls `make(descriptor, size_bytes)` through the fault seam. Returns its result, or -1 with errno set.
  template <class Make>
  ssize_t attempt(Op op, size_t size_bytes, Make make) {
    const Use use(*this);
    return io::attempt(budget_.context_, {op, path_, {}, size_bytes},
                       [&](size_t most_bytes) { return make(descriptor_.get(), most_bytes); });
  }

  // As attempt(), but a failure throws.
  template <class Make>
  size_t require(Op op, size_t size_bytes, Make make) {
    const ssize_t result = attempt(op, size_bytes, make);
    if (result < 0) throw error(op, errno);
    return static_cast<size_t>(result);
  }

  Error error(Op op, int number) const { return system_error({op, shown_path_}, number); }

  // O_DIRECT, for as long as the file system takes the writes: one that it refuses goes through the cache.
  void bypass_cache();

  void write(uint64_t offset, std::span<const OutputBytes> pieces);
  // After the last use. A file that was never used is created first.
  void close();

 private:
  friend class DescriptorBudget;

  // Keeps the descriptor open.
  class Use {
   public:
    explicit Use(OutputFile& file) : file_(file) { file_.begin_use(); }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { file_.end_use(); }

   private:
    OutputFile& file_;
  };

  void begin_use();
  void end_use();
  void leave_idle_list() { unlisted_.splice(unlisted_.end(), budget_.idle_, idle_place_); }
  Descriptor open();
  Descriptor release();
  void use_cache();

  DescriptorBudget& budget_;
  const std::string path_;
  const std::string shown_path_;
  std::mutex opening_;
  bool created_ = false;
  std::atomic<bool> direct_ = false;

  // These are under the budget's lock. An open file with no users is on its idle list.
  Descriptor descriptor_;
  unsigned users_ = 0;
  // Its node of that list waits here meanwhile, so that ending a use allocates nothing.
  std::list<OutputFile*> unlisted_{this};
  const std::list<OutputFile*>::iterator idle_place_ = unlisted_.begin();
};

}  // namespace cleave::io
