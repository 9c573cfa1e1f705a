#include "loaders/location.h"

#include <fmt/core.h>

#include "formats/delimited/cells.h"
#include "formats/separators.h"
#include "io/text.h"
#include "io/volume.h"
#include "paths.h"

namespace cleave::engine {
namespace {

std::string with_service(std::string host, std::string_view from, std::string_view to) {
  const size_t at = host.find(from);
  return at == std::string::npos ? host : host.replace(at, from.size(), to);
}

// Hadoop's wasb driver does not support ADLS, and its abfs driver needs the dfs host.
void fill_in_azure(const io::Site& site, std::string_view scheme, std::string_view authority,
                   std::string_view canonical, Location& location) {
  // The canonical form, az://CONTAINER@ACCOUNT/KEY, names the account even where the URL does not.
  take_until(canonical, "://");
  location.bucket = take_until(canonical, "@");
  const std::string_view account = take_until(canonical, "/");
  take_until(authority, "@");
  const std::string known =
      site.blob_host.empty() ? fmt::format("{}.blob.<endpoint suffix>", account) : site.blob_host;
  location.host = scheme == "az" ? known : authority;
  location.blob_host = with_service(location.host, ".dfs.", ".blob.");
  const bool needs_abfs = site.hierarchical.value_or(scheme == "az");
  if (scheme.starts_with("abfs") || (scheme != "az" && !needs_abfs)) return;
  location.path =
      fmt::format("{}://{}@{}/{}", needs_abfs ? "abfss" : "wasbs", location.bucket,
                  needs_abfs ? with_service(location.host, ".blob.", ".dfs.") : location.host, location.key);
}

}  // namespace

Location locate(Run& run, const std::string& folder, const std::string& below) {
  const std::string canonical = canonical_of(run, folder);
  if (!io::is_url(folder)) {
    return {.path = with_slash(io::join_path(canonical, below)),
            .key = with_slash(io::join_path(io::base_name(canonical), below))};
  }
  Location location{.path = with_slash(io::join_path(folder, below))};
  std::string_view rest = location.path;
  const std::string scheme = folded_name(take_until(rest, "://"));
  const std::string authority(take_until(rest, "/"));
  location.key = rest;
  const io::Site site = run.io().volume(folder).site(with_slash(folder));
  if (scheme.starts_with("s3")) {
    location.store = Location::Store::s3;
    location.bucket = authority;
    location.region = site.region;
  } else {
    location.store = Location::Store::azure;
    fill_in_azure(site, scheme, folded_name(authority), canonical, location);
  }
  return location;
}

}  // namespace cleave::engine
