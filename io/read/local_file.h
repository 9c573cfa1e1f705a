// A regular file, open for reading.
#pragma once

#include <memory>
#include <string>

#include "io/source.h"
#include "local/files.h"
#include "read/backend/reader.h"

namespace cleave::io {

// From this size on, a file stays open and is read in pieces.
inline constexpr uint64_t large_file_bytes = 1 * MiB;

class LocalFile final : public InputFile {
 public:
  // Throws unless `path` is a regular file.
  LocalFile(std::shared_ptr<FileReader> reader, std::string path);

  const std::string& path() const override { return path_; }
  int descriptor() const override { return descriptor_.get(); }
  bool cached() const override { return cached_; }
  void read(uint64_t offset, std::span<char> into) const override;
  void require_unchanged() const override;

  FileReader& reader() const { return *reader_; }
  uint64_t size_bytes() const { return opened_.st_size; }

  // Throws Code::changed if the entry has details, and they are not this file's.
  void require_matches(const Entry& entry) const;
  // Throws Code::changed if this is another file than the one that was listed.
  void require_listed(const Entry& entry) const;
  Error changed() const;

  // Whether most of these bytes are in the page cache, judged from a few samples.
  bool seems_cached(uint64_t begin, uint64_t end) const;
  void mark_cold() { cached_ = false; }

  // The same file for O_DIRECT reads; empty where the file system refuses.
  Descriptor open_direct() const;

 private:
  std::shared_ptr<FileReader> reader_;
  std::string path_;
  Descriptor descriptor_;
  Status opened_{};
  bool cached_ = true;
};

}  // namespace cleave::io
