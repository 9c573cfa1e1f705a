// A journal is a stored document and then a checksum of it, which shows that it was written to its end.
#include "commit/publish/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <charconv>

#include "io/document.h"
#include "io/text.h"
#include "local/files.h"

namespace cleave::io {

void cells(Journal::MovedFile& part, auto cell) {
  cell(part.name);
  cell(part.size_bytes);
  cell(part.modified_ns);
}

void fields(Journal& journal, auto field) {
  field("parts", journal.parts);
  field("replaced", journal.replaced);
  field("new_folders", journal.new_folders);
}

namespace {

constexpr DocumentFormat journal_format{"cleave-journal", 2, "run the version that was interrupted"};
constexpr std::string_view version_1_title = "cleave journal 1";
constexpr size_t checksum_bytes = 16;

std::string checksum(std::string_view text) {
  return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0));
}

// Version 1 is a run of fields that each end with a NUL: the title, then a kind and its values for each item.
// Returns the same as a document.
std::string upgrade_version_1(std::string_view text) {
  const std::vector<std::string_view> words = split_at(text, '\0');
  const auto number = [](std::string_view digits) {
    int64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  };
  Journal journal;
  for (size_t at = 1; at + 1 < words.size(); at += 2) {
    const std::string name(words[at + 1]);
    if (words[at] == "part" && at + 3 < words.size()) {
      journal.parts.push_back({name, number(words[at + 2]), number(words[at + 3])});
      at += 2;
    } else if (words[at] == "replaced" || words[at] == "folder") {
      (words[at] == "replaced" ? journal.replaced : journal.new_folders).push_back(name);
    } else {
      return {};
    }
  }
  return document_text(journal_format, std::move(journal));
}

bool has_safe_names(const Journal& journal, uint64_t /*version*/) {
  return std::ranges::all_of(journal.parts, stays_below, &Journal::MovedFile::name) &&
         std::ranges::all_of(journal.replaced, stays_below) &&
         std::ranges::all_of(journal.new_folders, stays_below);
}

}  // namespace

void write_journal(const LocalOutput& output, const std::string& path, const Journal& journal) {
  const Context& context = output.context;
  std::string text = document_text(journal_format, journal);
  text += checksum(text);
  Descriptor file = open_file(context, path, O_WRONLY | O_CREAT | O_EXCL);
  for (size_t done = 0; done < text.size();) {
    done += require(context, {Op::write, path, {}, text.size() - done},
                    [&](size_t size_bytes) { return ::write(file.get(), text.data() + done, size_bytes); });
  }
  if (output.sync) require(context, {Op::sync_file, path}, [&](size_t) { return ::fdatasync(file.get()); });
  file.close(context, path);
  output.make_durable(std::string(folder_of(path)));
}

std::optional<Journal> read_journal(const Context& context, const std::string& path) {
  const auto status = examine(context, path);
  if (!status || static_cast<size_t>(status->st_size) < checksum_bytes) return std::nullopt;
  const Descriptor file = open_file(context, path, O_RDONLY);
  std::string text(status->st_size, '\0');
  for (size_t done = 0; done < text.size();) {
    const size_t got = require(context, {Op::read, path, {}, text.size() - done}, [&](size_t size_bytes) {
      return ::read(file.get(), &text[done], size_bytes);
    });
    if (got == 0) return std::nullopt;
    done += got;
  }
  const std::string_view body(text.data(), text.size() - checksum_bytes);
  if (!text.ends_with(checksum(body))) return std::nullopt;
  text = body.starts_with(version_1_title) ? upgrade_version_1(body) : std::string(body);
  return parse_document<Journal>(journal_format, text, path, has_safe_names);
}

}  // namespace cleave::io
