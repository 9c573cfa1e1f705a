#include "job/manifest/manifest_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "io/commit.h"
#include "io/text.h"
#include "job/dry_run.h"
#include "loaders/targets.h"
#include "paths.h"
#include "plural.h"
#include "table/inputs/inputs.h"

namespace cleave::engine {
namespace {

std::string canonical_folder(Run& run, const std::string& folder) {
  return with_slash(canonical_of(run, folder));
}

// The way from a file's folder to another folder, both canonical. None leads out of a bucket or into one.
std::optional<std::string> way_between(std::string_view file, std::string_view folder) {
  const std::string_view same(file.begin(), std::ranges::mismatch(file, folder).in1);
  const size_t root = io::is_url(file) ? file.find('/', file.find("://") + 3) : 0;
  if (same.size() <= root) return std::nullopt;
  const size_t shared_bytes = same.rfind('/') + 1;
  std::string way;
  for (auto up = std::ranges::count(file.substr(shared_bytes), '/'); up > 0; --up) way += "../";
  return way.append(folder.substr(shared_bytes));
}

// Redshift does not know Hadoop's name for S3.
std::string without_s3a(const std::string& url) {
  return url.starts_with("s3a://") ? "s3" + url.substr(3) : url;
}

}  // namespace

ManifestFile::ManifestFile(Run& run, std::string folder, bool folder_is_taken, io::Destination& parts)
    : run_(run), folder_(std::move(folder)), parts_(parts) {
  const Job& job = run.job();
  // Each round of a watch has its own.
  path_ = job.command == Command::watch ? io::join_path(folder_, job.manifest) : adopted(run, job.manifest);
  io::Volume& volume = run.io().volume(path_);
  canonical_ = volume.canonical(path_);
  manifest_.is_for_redshift = !job.target.empty() && target_named(job.target).loader == Loader::redshift;
  if (const std::string top = canonical_folder(run, folder_); canonical_.starts_with(top))
    name_below_ = canonical_.substr(top.size());

  const std::optional<io::Entry> found = volume.stat(path_);
  if (path_.ends_with('/') || canonical_ + '/' == canonical_folder(run, folder_) ||
      (found && (found->is_folder || found->pipe))) {
    throw Error(Code::usage, path_, "is not the name of a file", "give --manifest one");
  }
  if (job.dry_run) {
    own_ = open_dry_run();
  } else if (name_below_.empty() || !folder_is_taken) {
    own_ = volume.stage(path_, {.single_file = true, .sync = job.sync});
  }
  existing_ = volume.stat(path_);  // again, now that no other job can change it
  if (existing_ && !job.overwrite) take_over(*existing_);
}

void ManifestFile::take_over(const io::Entry& file) {
  const Job& job = run_.job();
  if (!job.append && !job.delete_source) {
    throw Error(Code::exists, path_, "already exists",
                job.filter.empty() ? "pass --overwrite to replace it" : "remove it, or name another");
  }
  Manifest earlier = parse_manifest(read_whole(run_, file), path_);
  if (earlier.is_for_redshift != manifest_.is_for_redshift) {
    throw Error(Code::exists, path_,
                fmt::format("is {}in Redshift's form, so this job cannot add to it",
                            earlier.is_for_redshift ? "" : "not "),
                "name another with --manifest");
  }
  manifest_ = std::move(earlier);
}

std::string ManifestFile::url_for_redshift() const {
  const bool is_in_s3 = without_s3a(path_).starts_with("s3://") && without_s3a(folder_).starts_with("s3://");
  return manifest_.is_for_redshift && manifest_.parts.empty() && is_in_s3 ? without_s3a(path_) : "";
}

std::string ManifestFile::listed_folder() const {
  const std::string canonical = canonical_folder(run_, folder_);
  const std::string absolute = io::is_url(folder_) ? without_s3a(folder_) : canonical;
  return manifest_.is_for_redshift ? absolute : way_between(canonical_, canonical).value_or(absolute);
}

void ManifestFile::stage(std::span<const WrittenPart> parts, const Report& report) {
  const std::string folder = listed_folder();
  std::unordered_set<std::string> paths;
  for (const WrittenPart& part : parts) {
    if (part.name == name_below_)
      throw Error(Code::usage, path_, "is the name of a part too", "give --manifest another");
    if (existing_) paths.insert(io::join_path(folder, part.name));
  }
  // A name is free again once its part has been moved away.
  std::erase_if(manifest_.parts, [&](const ListedPart& earlier) { return paths.contains(earlier.path); });
  if (const size_t earlier = manifest_.parts.size(); earlier != 0)
    run_.tally().note(fmt::format("{} also lists {}", path_, counted(earlier, "earlier part")));
  for (const WrittenPart& part : parts)
    manifest_.parts.push_back(
        {io::join_path(folder, part.name), part.amount.rows, part.stored_bytes, part.checksum});

  Report described = report;
  run_.describe(described);
  described.emit = parts_.emit();
  io::stage_text(own_ ? *own_ : parts_, own_ ? std::string(io::base_name(path_)) : name_below_,
                 manifest_text(manifest_, described));
}

void ManifestFile::finish(std::vector<io::Receipt>& receipts) {
  if (own_) {
    own_receipts_ = own_->finish();
  } else if (const auto own = std::ranges::find(receipts, name_below_, &io::Receipt::name);
             own != receipts.end()) {
    own_receipts_ = {*own};
    receipts.erase(own);
  }
}

void ManifestFile::publish(std::vector<io::Receipt> receipts, std::vector<std::string> replaced) {
  if (!own_) {
    receipts.insert(receipts.end(), own_receipts_.begin(), own_receipts_.end());
    if (existing_) replaced.push_back(name_below_);
    return parts_.publish(receipts, replaced);
  }
  // An append that stopped between its commit point and its manifest would double its rows when run again.
  if (auto* open = dynamic_cast<io::OpenCommit*>(&parts_); open != nullptr && run_.job().append) {
    open->before_commit_point([this] { publish_own(); });
    return parts_.publish(receipts, replaced);
  }
  parts_.publish(receipts, replaced);
  publish_alone();
}

void ManifestFile::publish_own() {
  own_->publish(own_receipts_,
                std::vector<std::string>(existing_ ? 1 : 0, std::string(io::base_name(path_))));
}

void ManifestFile::publish_alone() {
  if (!own_ || own_receipts_.empty()) return;
  try {
    publish_own();
  } catch (const Error& error) {
    throw io::reworded(error, path_, error.cause() + "; the parts themselves are all published",
                       error.advice());
  }
}

}  // namespace cleave::engine
