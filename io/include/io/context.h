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
};

class Context {
 public:
  explicit Context(Settings settings);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Settings& settings() const { return settings_; }
  BufferPool& buffers() { return buffers_; }

  // Throws Code::cancelled. Every wait calls it at least ten times a second; clean-up never does.
  void check_cancelled() const;

  // The local file system, or the stores for a URL.
  Volume& volume(std::string_view path);
  Mounts& mounts() const { return *mounts_; }

 private:
  Settings settings_;
  BufferPool buffers_;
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
