#include "read/backend/reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <utility>
#include <vector>

#include "io/pool.h"
#include "read/backend/ring.h"

namespace cleave::io {
namespace {

static_assert(FileReader::most_loads <= Ring::direct_descriptors);

// The most that Linux moves in one call.
constexpr size_t most_read_bytes = 0x7FFFF000;
constexpr uint64_t current_position = UINT64_MAX;
// The start of a file is read with plain calls: setting up a ring takes as long as reading megabytes.
constexpr uint64_t plainly_read_bytes = 64 * MiB;

// Reads through a pool of rings. Where no ring can be had, it falls back on plain calls.
class UringReader final : public FileReader {
 public:
  using FileReader::FileReader;

  ssize_t read(int descriptor, const std::string& path, uint64_t offset, std::span<char> into) override {
    const bool is_worth_a_ring =
        offset >= plainly_read_bytes || context().settings().backend == Backend::uring;
    std::unique_ptr<Ring> ring = is_worth_a_ring ? take_ring() : nullptr;
    if (!ring) return FileReader::read(descriptor, path, offset, into);
    const Call call{.op = Op::read, .path = path, .size_bytes = std::min(into.size(), most_read_bytes)};
    const ssize_t size = attempt(context(), call, [&](size_t size_bytes) {
      int result = 0;
      io_uring_prep_read(ring->add(), descriptor, into.data(), size_bytes, offset);
      ring->run(context(), {&result, 1});
      errno = -result;
      return std::max(result, -1);
    });
    const int error = errno;
    rings_.give_back(std::move(ring));
    errno = error;
    return size;
  }

  void load(std::span<FileRead> files) override {
    std::unique_ptr<Ring> ring = take_ring();
    if (!ring) return FileReader::load(files);
    // Reads linked to their opens would follow each cold open to a kernel thread and reach the disk one by
    // one. Submitted together, those of neighbouring files merge.
    const std::vector<Opened> opened = open_all(*ring, files);
    read_and_close(*ring, opened);
    rings_.give_back(std::move(ring));
  }

 private:
  struct Opened {
    FileRead* file;
    unsigned descriptor;  // in the ring's own table
  };

  // Asks the fault seam about a call that the ring will make: how many bytes it may move, or -1.
  ssize_t permit(const Call& call) const {
    return attempt(context(), call, [](size_t size_bytes) { return static_cast<ssize_t>(size_bytes); });
  }

  std::vector<Opened> open_all(Ring& ring, std::span<FileRead> files) const {
    std::vector<Opened> opened;
    for (FileRead& file : files) {
      if (permit({Op::open, *file.path}) < 0) continue;
      const auto descriptor = static_cast<unsigned>(opened.size());
      io_uring_prep_openat_direct(ring.add(), file.folder, file.path->c_str() + file.folder_bytes,
                                  O_RDONLY | O_NOCTTY, 0, descriptor);
      opened.push_back({&file, descriptor});
    }
    std::array<int, most_loads> results{};
    ring.run(context(), results);
    std::erase_if(opened, [&](const Opened& one) { return results[one.descriptor] < 0; });
    return opened;
  }

  // Read, read again and close, for each file. The links are hard, since a short read breaks a plain one.
  void read_and_close(Ring& ring, std::span<const Opened> opened) const {
    std::array<char, most_loads> beyond{};
    std::vector<std::pair<FileRead*, unsigned>> first_reads;
    for (const auto& [file, descriptor] : opened) {
      const ssize_t size = permit({.op = Op::read, .path = *file->path, .size_bytes = file->slot.size()});
      if (size >= 0 && permit({.op = Op::read, .path = *file->path, .size_bytes = 1}) == 1) {
        first_reads.emplace_back(file, ring.added());
        for (const std::span<char> into : {file->slot.first(size), std::span(&beyond[descriptor], 1)}) {
          io_uring_sqe* read = ring.add();
          io_uring_prep_read(read, static_cast<int>(descriptor), into.data(), into.size(), current_position);
          read->flags |= IOSQE_FIXED_FILE | IOSQE_IO_HARDLINK;
        }
      }
      io_uring_prep_close_direct(ring.add(), descriptor);
    }
    std::array<int, Ring::most_operations> results{};
    // A name that turns out to be a FIFO would hold the batch up for ever.
    ring.run(context(), results, Ring::Stall::cancel);
    for (const auto& [file, at] : first_reads) {
      if (results[at] < 0) continue;
      file->size_bytes = results[at];
      file->whole = results[at + 1] == 0;
    }
  }

  std::unique_ptr<Ring> take_ring() {
    if (std::unique_ptr<Ring> ring = rings_.take_idle()) return ring;
    if (refused_) return nullptr;
    std::unique_ptr<Ring> ring = permit({Op::open, "io_uring"}) >= 0 ? Ring::open() : nullptr;
    refused_ = !ring;
    return ring;
  }

  Pool<Ring> rings_;
  std::atomic<bool> refused_ = false;
};

}  // namespace

ssize_t FileReader::read(int descriptor, const std::string& path, uint64_t offset, std::span<char> into) {
  return attempt(context_, {.op = Op::read, .path = path, .size_bytes = into.size()}, [&](size_t size_bytes) {
    return pread(descriptor, into.data(), size_bytes, static_cast<off_t>(offset));
  });
}

void FileReader::load(std::span<FileRead> files) {
  for (FileRead& file : files) {
    context_.check_cancelled();
    const std::string& path = *file.path;
    const Descriptor descriptor = try_open_input(context_, path, O_NONBLOCK);
    const ssize_t size = descriptor ? FileReader::read(descriptor.get(), path, 0, file.slot) : -1;
    if (size < 0) continue;
    char beyond = 0;
    file.size_bytes = size;
    file.whole = FileReader::read(descriptor.get(), path, size, {&beyond, 1}) == 0;
  }
}

Descriptor try_open_input(const Context& context, const std::string& path, int flags) {
  return try_open(context, path, O_RDONLY | O_NOCTTY | flags);
}

std::shared_ptr<FileReader> open_reader(Context& context) {
  // Left to choose, it does not even probe until a ring is needed.
  const Settings& settings = context.settings();
  if (settings.backend == Backend::automatic || uses_uring(settings)) {
    return std::make_shared<UringReader>(context);
  }
  return std::make_shared<FileReader>(context);
}

}  // namespace cleave::io
