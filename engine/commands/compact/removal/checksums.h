// Checksums of the sources' stored bytes, by which a later run knows what has been published.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/source.h"
#include "run.h"

namespace cleave::engine {

// Reads the file once, for a checksum of its start at each of these ascending sizes. It may be growing.
std::vector<uint64_t> checksums_of_starts(Run& run, io::Entry file, std::span<const uint64_t> sizes);

// Takes the checksums of whole files as the run reads them, so that no object is downloaded twice.
class SourceChecksums {
 public:
  explicit SourceChecksums(Run& run);
  SourceChecksums(const SourceChecksums&) = delete;
  SourceChecksums& operator=(const SourceChecksums&) = delete;
  ~SourceChecksums() { run_.wrap_sources = nullptr; }

  // Reads those whose bytes did not all pass through a source, such as large files in the page cache.
  std::vector<uint64_t> of(std::span<const io::Entry> files);

 private:
  class HashingSource;

  Run& run_;
  std::mutex mutex_;
  std::unordered_map<std::string, uint64_t> by_path_;
};

}  // namespace cleave::engine
