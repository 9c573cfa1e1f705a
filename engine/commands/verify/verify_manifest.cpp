// verify --manifest: are the parts still what they were?
#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.h"
#include "formats/cursor.h"
#include "io/text.h"
#include "io/volume.h"
#include "job/manifest/format.h"
#include "loop/parts/checksum.h"
#include "table/inputs/inputs.h"

namespace cleave::engine {
namespace {

// A store has no "..", so the steps up are taken here.
std::string resolve(std::string_view folder, std::string_view path) {
  if (io::is_url(path) || path.starts_with('/')) return std::string(path);
  for (; path.starts_with("../"); path.remove_prefix(3)) folder = io::folder_of(folder);
  return io::join_path(folder, path);
}

class Checker {
 public:
  explicit Checker(Run& run) : run_(run) {}

  // Throws for the first of these that differs. Parts are read together, since they may be tiny.
  void check(std::span<const ListedPart> parts) {
    std::vector<io::Entry> files;
    std::optional<Error> difference;
    for (const ListedPart& part : parts) {
      run_.io().check_cancelled();
      std::optional<io::Entry> file = run_.io().volume(part.path).stat(part.path);
      difference = compare_sizes(part, file);
      if (difference) break;
      if (file && part.checksum) files.push_back(std::move(*file));
    }
    if (!files.empty()) compare_checksums(parts, files);
    if (difference) throw Error(*difference);
  }

 private:
  static std::optional<Error> compare_sizes(const ListedPart& part, const std::optional<io::Entry>& file) {
    if (!file && !part.is_mandatory) return std::nullopt;
    if (!file) return Error(Code::mismatch, part.path, "is in the manifest, but is missing");
    if (file->is_folder || file->pipe) return Error(Code::mismatch, part.path, "is not a file");
    if (file->size_bytes == part.size_bytes.value_or(file->size_bytes)) return std::nullopt;
    return Error(
        Code::mismatch, part.path,
        fmt::format("has {} bytes, and the manifest says {}", file->size_bytes, part.size_bytes.value_or(0)));
  }

  // A manifest has checksums for all its parts or for none, so `files` are those of the first parts.
  void compare_checksums(std::span<const ListedPart> parts, std::span<const io::Entry> files) {
    Cursor cursor(io::open_source(run_.io(), files));
    std::string block;
    while (const std::optional<size_t> index = cursor.next_input()) {
      const ListedPart& part = parts[*index];
      const uint64_t checksum = checksum_of(cursor, block);
      if (checksum != part.checksum)
        throw Error(Code::mismatch, part.path, "has changed: its checksum is not the one in the manifest");
      run_.tally().advance(part.rows, 0, 0);
    }
  }

  uint64_t checksum_of(Cursor& cursor, std::string& block) {
    Checksum checksum;
    while (!cursor.at_input_end()) {
      run_.io().check_cancelled();
      const io::Extent extent = cursor.take(run_.harness().block_bytes);
      if (!extent.bytes && extent.size_bytes != 0) {
        block.resize(extent.size_bytes);
        copy_bytes(extent, block);
      }
      checksum.add({extent.bytes ? extent.bytes.get() : block.data(), extent.size_bytes});
      run_.tally().advance(0, extent.size_bytes, static_cast<double>(extent.size_bytes));
    }
    return checksum.value();
  }

  Run& run_;
};

void check_in_parallel(Run& run, std::span<const ListedPart> parts) {
  if (parts.empty()) return;
  const unsigned width = run.io().calls_at_once(parts.front().path);
  const size_t run_length = std::clamp<size_t>(parts.size() / (size_t{16} * width), 1, 256);
  Checker checker(run);
  run.io()
      .pool_for(parts.front().path)
      .for_each_run("checksum", parts.size(), run_length, width,
                    [&](size_t first, size_t count) { checker.check(parts.subspan(first, count)); });
}

}  // namespace

Report verify_manifest(Run& run) {
  io::Volume& volume = run.io().volume(run.job().manifest);
  const std::string path = volume.adopt(run.job().manifest);
  const std::optional<io::Entry> file = volume.stat(path);
  if (!file || file->is_folder) throw Error(Code::not_found, path, file ? "is a folder" : "no such file");
  Manifest manifest = parse_manifest(read_whole(run, *file), path);

  // One that comes down a pipe has no folder, so its paths start from the current one.
  const std::string place = io::is_url(path) ? path : volume.canonical(file->pipe ? "manifest" : path);
  Report report{.inputs = manifest.parts.size()};
  double stored_bytes = 0;
  for (ListedPart& part : manifest.parts) {
    part.path = resolve(io::folder_of(place), part.path);
    report.rows += part.rows;
    stored_bytes += static_cast<double>(part.size_bytes.value_or(0));
  }
  run.tally().start_pass(stored_bytes);
  check_in_parallel(run, manifest.parts);
  run.tally().note(
      manifest.is_for_redshift
          ? "every part has the size that the manifest says; Redshift's form has no rows or checksums"
          : "every part has the size and the checksum that the manifest says");
  return report;
}

}  // namespace cleave::engine
