#include "read/local_file.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <chrono>
#include <random>

#include "local/listing.h"
#include "read/identity.h"

namespace cleave::io {

LocalFile::LocalFile(std::shared_ptr<FileReader> reader, std::string path)
    : reader_(std::move(reader)), path_(std::move(path)) {
  const Context& context = reader_->context();
  // O_NONBLOCK keeps a FIFO from holding the job up. Only a lease, which is worth the wait, gives EAGAIN.
  descriptor_ = try_open_input(context, path_, O_NONBLOCK);
  if (!descriptor_ && errno == EAGAIN) descriptor_ = try_open_input(context, path_, 0);
  if (!descriptor_) throw system_error({Op::open, path_}, errno);
  opened_ = examine_open(context, descriptor(), path_);
  if (S_ISDIR(opened_.st_mode)) throw system_error({Op::read, path_}, EISDIR);
  if (!S_ISREG(opened_.st_mode)) {
    throw Error(Code::io, path_, "not a regular file", "give a pipe or a device as an argument of its own");
  }
  // io_uring would fail, not wait, where such a descriptor's bytes are still on the disk.
  require(context, {Op::open, path_}, [&](size_t) { return fcntl(descriptor(), F_SETFL, 0); });
}

void LocalFile::read(uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t size = reader_->read(descriptor(), path_, offset, into);
    if (size < 0) throw system_error({Op::read, path_}, errno);
    if (size == 0) throw changed();
    offset += size;
    into = into.subspan(size);
  }
}

void LocalFile::require_unchanged() const {
  const Status now = examine_open(reader_->context(), descriptor(), path_);
  if (now.st_size != opened_.st_size || modified_ns(now) != modified_ns(opened_)) throw changed();
}

void LocalFile::require_matches(const Entry& entry) const {
  if (entry.size_bytes != unknown_size &&
      !entry.same_content(describe_file(reader_->context(), path_, opened_)))
    throw changed();
}

void LocalFile::require_listed(const Entry& entry) const {
  if (is_listed_file(reader_->context(), entry, opened_)) return;
  throw Error(Code::changed, path_, "has changed or been replaced since it was listed",
              "run again once the files are at rest");
}

Error LocalFile::changed() const {
  return {Code::changed, path_, "changed while it was being read", "run again once it is finished"};
}

// RWF_NOWAIT, because mincore and cachestat tell only those who may write the file. A miss pulls its page
// in, so the samples move from run to run. A file system that cannot tell (tmpfs, FUSE) counts as cached.
bool LocalFile::seems_cached(uint64_t begin, uint64_t end) const {
  constexpr int samples = 5;
  const uint64_t stride = (end - begin) / samples;
  if (stride == 0) return true;
  std::minstd_rand random(std::chrono::steady_clock::now().time_since_epoch().count());
  std::uniform_int_distribution<uint64_t> within(0, stride - 1);
  int misses = 0;
  for (int sample = 0; sample < samples && misses < 2; ++sample) {
    char byte = 0;
    const iovec into{&byte, 1};
    const auto offset = static_cast<off_t>(begin + sample * stride + within(random));
    const ssize_t result = attempt(reader_->context(), {Op::stat, path_}, [&](size_t) {
      return preadv2(descriptor(), &into, 1, offset, RWF_NOWAIT);
    });
    if (result < 0 && errno == EAGAIN) ++misses;
  }
  return misses < 2;
}

Descriptor LocalFile::open_direct() const {
  Descriptor direct = try_open_input(reader_->context(), path_, O_DIRECT);
  if (!direct || !same_file(examine_open(reader_->context(), direct.get(), path_), opened_)) return {};
  return direct;
}

}  // namespace cleave::io
