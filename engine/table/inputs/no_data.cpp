#include "table/inputs/no_data.h"

#include <algorithm>
#include <array>

#include "formats/characters.h"

namespace cleave::engine {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view data_suffixes[] = {"csv", "gz", "tsv", "jsonl", "ndjson", "zst", "tbl", "psv"};
constexpr std::string_view suffixes[] = {
    "md",     "markdown", "rst",     "pdf",       "doc",       "docx", "htm",     "html", "sh",
    "bash",   "bat",      "cmd",     "ps1",       "py",        "pyc",  "ipynb",   "sql",  "ddl",
    "yaml",   "yml",      "toml",    "ini",       "cfg",       "conf", "md5",     "sha1", "sha256",
    "sha512", "md5sum",   "sha1sum", "sha256sum", "sha512sum", "crc",  "sig",     "png",  "jpg",
    "jpeg",   "gif",      "svg",     "lock",      "pid",       "done", "manifest"};
constexpr std::string_view stems[] = {"license",   "licence",    "copying",   "notice",
                                      "changelog", "makefile",   "checksums", "md5sums",
                                      "sha1sums",  "sha256sums", "sha512sums"};

bool is_among(const auto& words, std::string_view text) {
  return std::ranges::any_of(words, [&](std::string_view word) { return equals_ignoring_case(word, text); });
}

}  // namespace

bool has_non_data_name(std::string_view name) {
  // Office keeps such a file beside each one that is open.
  if (name.starts_with("~$")) return true;
  const size_t dot = name.rfind('.');
  const std::string_view suffix = dot == std::string_view::npos ? "" : name.substr(dot + 1);
  if (is_among(data_suffixes, suffix)) return false;
  const bool is_plain_text = suffix.empty() || is_among(std::array{"txt"sv}, suffix);
  return is_among(suffixes, suffix) || is_among(std::array{"readme"sv}, name.substr(0, 6)) ||
         is_among(std::array{"thumbs.db"sv}, name) || (is_plain_text && is_among(stems, name.substr(0, dot)));
}

}  // namespace cleave::engine
