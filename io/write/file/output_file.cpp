#include "write/file/output_file.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "io/waiting.h"
#include "write/write_vector.h"

namespace cleave::io {
namespace {

void close_checked(const Context& context, Descriptor descriptor, std::string_view path,
                   std::string shown_path) {
  try {
    descriptor.close(context, path);
  } catch (const Error& error) {
    throw Error(error.code(), std::move(shown_path), error.cause(), error.advice());
  }
}

}  // namespace

size_t descriptors_for_output() {
  rlimit limit{.rlim_cur = 256};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 4, 1, 1024);
}

DescriptorBudget::DescriptorBudget(const Context& context)
    : context_(context), free_(descriptors_for_output()) {}

void DescriptorBudget::take() {
  std::unique_lock lock(mutex_);
  while (free_ == 0 && idle_.empty()) {
    context_.check_cancelled();
    changed_.wait_for(lock, check_interval);
  }
  if (free_ > 0) {
    --free_;
    return;
  }
  // The file may be gone as soon as the lock is.
  OutputFile& oldest = *idle_.front();
  const std::string path = oldest.path_;
  std::string shown_path = oldest.shown_path_;
  Descriptor descriptor = std::move(oldest.descriptor_);
  oldest.leave_idle_list();
  lock.unlock();
  try {
    close_checked(context_, std::move(descriptor), path, std::move(shown_path));
  } catch (...) {
    give_back();
    throw;
  }
}

void DescriptorBudget::give_back() {
  const std::lock_guard lock(mutex_);
  ++free_;
  changed_.notify_one();
}

OutputFile::OutputFile(DescriptorBudget& budget, std::string path, std::string shown_path)
    : budget_(budget), path_(std::move(path)), shown_path_(std::move(shown_path)) {}

OutputFile::~OutputFile() { release(); }

void OutputFile::bypass_cache() {
  const Use use(*this);
  direct_ = fcntl(descriptor_.get(), F_SETFL, O_DIRECT) == 0;
}

void OutputFile::use_cache() {
  const Use use(*this);
  fcntl(descriptor_.get(), F_SETFL, 0);
  direct_ = false;
}

void OutputFile::write(uint64_t offset, std::span<const OutputBytes> pieces) {
  OutputCursor cursor(pieces);
  const uint64_t end = offset + total_bytes(pieces);
  while (offset < end) {
    const bool was_direct = direct_;
    const ssize_t written = attempt(Op::write, end - offset, [&](int descriptor, size_t most_bytes) {
      const WriteVector vector(cursor, most_bytes);
      return pwritev(descriptor, vector.data(), vector.size(), static_cast<off_t>(offset));
    });
    if (written > 0) {
      cursor.skip(written);
      offset += written;
    } else if (written < 0 && errno == EINVAL && was_direct) {
      use_cache();
    } else {
      throw error(Op::write, written == 0 ? ENOSPC : errno);
    }
  }
}

void OutputFile::close() {
  if (!created_) const Use creation(*this);
  if (Descriptor descriptor = release()) {
    close_checked(budget_.context_, std::move(descriptor), path_, shown_path_);
  }
}

void OutputFile::begin_use() {
  const std::lock_guard one_opener(opening_);
  std::unique_lock lock(budget_.mutex_);
  if (!descriptor_) {
    lock.unlock();
    Descriptor opened = open();
    lock.lock();
    descriptor_ = std::move(opened);
  } else if (users_ == 0) {
    leave_idle_list();
  }
  ++users_;
}

void OutputFile::end_use() {
  const int kept = errno;
  {
    const std::lock_guard lock(budget_.mutex_);
    if (--users_ == 0) {
      budget_.idle_.splice(budget_.idle_.end(), unlisted_);
      budget_.changed_.notify_one();
    }
  }
  errno = kept;
}

Descriptor OutputFile::open() {
  budget_.take();
  const int flags = O_WRONLY | (created_ ? 0 : O_CREAT | O_TRUNC) | (direct_ ? O_DIRECT : 0);
  Descriptor opened = try_open(budget_.context_, path_, flags);
  if (!opened) {
    const int cause = errno;
    budget_.give_back();
    throw error(created_ ? Op::write : Op::create, cause);
  }
  created_ = true;
  return opened;
}

Descriptor OutputFile::release() {
  const std::lock_guard lock(budget_.mutex_);
  if (descriptor_) {
    leave_idle_list();
    ++budget_.free_;
    budget_.changed_.notify_one();
  }
  return std::move(descriptor_);
}

}  // namespace cleave::io
