// Manifests as text: cleave's own form, and Redshift's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/report.hpp"

namespace cleave::engine {

// Goes up only when a reader of the earlier version would get a manifest wrong. New keys do not count.
inline constexpr uint64_t manifest_version = 1;

// Redshift's form has no rows and no checksum, and may do without the size.
struct ListedPart {
  std::string path;  // relative to the manifest's folder, or absolute, or a URL
  uint64_t rows = 0;
  std::optional<uint64_t> size_bytes;
  std::optional<uint64_t> checksum;
  bool is_mandatory = true;
};

struct Manifest {
  bool is_for_redshift = false;
  std::vector<ListedPart> parts;
};

// The report gives all but the parts and the rows.
std::string manifest_text(const Manifest& manifest, const Report& report);

// Throws Code::bad_data, naming `path`, for a later version and for what is no manifest.
Manifest parse_manifest(std::string_view text, const std::string& path);

}  // namespace cleave::engine
