// Usage: probe THREADS INPUT [FOLDER PARTS]
// Reads a file, or a folder of files, with plain system calls and never looks at a byte. Given a folder, it
// also writes what it read there as parts. This is the least work that a split or merge can do.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t block_bytes = 512 * 1024;

// Some processors copy four times slower into memory that starts just past a page's edge, as malloc's does.
struct alignas(4096) Block : std::array<char, block_bytes> {};

template <typename Result>
Result checked(Result result, const char* what) {
  if (result < 0) {
    std::perror(what);
    std::_Exit(1);
  }
  return result;
}

class File {
 public:
  File(const std::string& path, int flags)
      : descriptor_(path.empty() ? -1 : checked(open(path.c_str(), flags, 0666), path.c_str())) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

// Gathers reads into a block, and writes each full block to one part (or, with no path, nowhere).
class Copier {
 public:
  Copier(const std::string& part_path, Block& block)
      : part_(part_path, O_WRONLY | O_CREAT | O_EXCL), block_(block) {}

  void reserve(size_t size_bytes) const {
    if (part_.is_open() && size_bytes > block_bytes) fallocate(part_.descriptor(), 0, 0, size_bytes);
  }

  void copy(const File& input, size_t offset, size_t end) {
    while (offset < end) {
      const size_t wanted = std::min(end - offset, block_.size() - filled_);
      const size_t got = checked(pread(input.descriptor(), &block_[filled_], wanted, offset), "read");
      offset += got;
      filled_ += got;
      if (filled_ == block_.size()) flush();
      if (got < wanted) break;
    }
  }

  void flush() {
    for (size_t done = 0; part_.is_open() && done < filled_;) {
      done += checked(write(part_.descriptor(), &block_[done], filled_ - done), "write");
    }
    filled_ = 0;
  }

 private:
  File part_;
  Block& block_;
  size_t filled_ = 0;
};

void probe(size_t threads, const std::string& input, const std::string& folder, size_t parts) {
  const bool is_folder = std::filesystem::is_directory(input);
  std::vector<std::string> paths;
  if (is_folder) {
    for (const auto& entry : std::filesystem::directory_iterator(input)) paths.push_back(entry.path());
  }
  const size_t total = is_folder ? paths.size() : std::filesystem::file_size(input);
  const File whole(input, O_RDONLY);

  std::atomic<size_t> next_part = 0;
  const auto work = [&] {
    const auto block = std::make_unique_for_overwrite<Block>();
    for (size_t part = next_part++; part < parts; part = next_part++) {
      Copier copier(folder.empty() ? "" : folder + "/" + std::to_string(part), *block);
      const size_t begin = total * part / parts;
      const size_t end = total * (part + 1) / parts;
      if (is_folder) {
        for (size_t at = begin; at < end; ++at) copier.copy(File(paths[at], O_RDONLY), 0, SIZE_MAX);
      } else {
        copier.reserve(end - begin);
        copier.copy(whole, begin, end);
      }
      copier.flush();
    }
  };
  std::vector<std::jthread> others;
  while (others.size() + 1 < threads) others.emplace_back(work);
  work();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 5) {
    std::fputs("usage: probe THREADS INPUT [FOLDER PARTS]\n", stderr);
    return 2;
  }
  const size_t threads = std::stoul(argv[1]);
  probe(threads, argv[2], argc == 5 ? argv[3] : "", argc == 5 ? std::stoul(argv[4]) : threads);
} catch (const std::exception& error) {
  std::fprintf(stderr, "probe: %s\n", error.what());
  return 1;
}
