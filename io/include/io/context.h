// What all the I/O of one job shares.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cleave/error.hpp"
#include "io/buffer.h"
#include "io/faults.h"
#include "io/memory.h"
#include "io/thread_pool.h"

namespace cleave::io {

class Mounts;
class Volume;

enum class Backend { automatic, uring, posix };
enum class Emit { automatic, splice, write, clone };

struct Settings {
  unsigned threads = 1;
  Backend backend = Backend::automatic;
  Emit emit = Emit::automatic;
  std::function<bool()> cancelled;  // cheap, and called from any thread
  Faults* faults = nullptr;
  bool profile = false;
  MemoryBudget memory;
};

class Context {
 public:
  explicit Context(Settings settings);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Settings& settings() const { return settings_; }
  const MemoryBudget& memory() const { return settings_.memory; }
  BufferPool& buffers() { return buffers_; }
  // Has settings().threads threads. Work on it must never wait for other work on it that has not begun.
  ThreadPool& cpu_pool() { return cpu_pool_; }
  // Has a thread for each call that waits, so the widths of its groups bound it.
  ThreadPool& io_pool() { return io_pool_; }
  // The pool for looking at files there: a store's time goes in round trips, and a disk's mostly in the
  // kernel.
  ThreadPool& pool_for(std::string_view path);
  unsigned calls_at_once(std::string_view path) const;
  // Null unless the settings ask for one.
  Profile* profile() const { return profile_.get(); }

  // Throws Code::cancelled. Every wait calls it at least ten times a second; clean-up never does.
  void check_cancelled() const;

  // The local file system, or the stores for a URL.
  Volume& volume(std::string_view path);
  Mounts& mounts() const { return *mounts_; }

 private:
  Settings settings_;
  std::unique_ptr<Profile> profile_;
  BufferPool buffers_;
  ThreadPool cpu_pool_;
  ThreadPool io_pool_;
  std::unique_ptr<Mounts> mounts_;
  std::unique_ptr<Volume> local_;
  std::mutex opening_stores_;
  std::unique_ptr<Volume> stores_;
};

// What work throws when it has been told to stop.
Error cancellation(std::string path = {});

// `error` in other words. It keeps its code, and whether a retry may cure it.
Error reworded(const Error& error, std::string path, std::string cause, std::string advice,
               std::optional<Position> position = {});
// The same error at another place.
Error located(const Error& error, std::string path, Position position);
// `error`, followed by what the job has left behind and what to do about that.
Error with_outcome(const Error& error, const std::string& outcome, const std::string& advice);

// Whether `path` starts with a scheme such as s3://.
bool is_url(std::string_view path);

// Whether io_uring works here, and the settings allow it. Throws if they demand it and it does not.
bool uses_uring(const Settings& settings);

}  // namespace cleave::io
