#include "local/files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "io/text.h"
#include "local/system.h"

namespace cleave::io {
namespace {

constexpr int most_links = 40;  // as in the kernel
constexpr size_t copy_step_bytes = 16 * MiB;

std::string resolve_within(const Context& context, std::string path, int links_left) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  if (path.empty()) path.push_back('.');
  std::array<char, PATH_MAX> text;
  const Call call{Op::stat, path};
  if (attempt(context, call, [&](size_t) { return ::realpath(path.c_str(), text.data()) ? 0 : -1; }) == 0) {
    return text.data();
  }
  if (!is_absent(errno) || path == ".") throw system_error(call, errno);

  std::string parent = resolve_within(context, std::string(folder_of(path)), links_left);
  const std::string_view name = base_name(path);
  if (name == ".") return parent;
  if (name == "..") return std::string(folder_of(parent));

  std::string joined = join_path(parent, name);
  const ssize_t size =
      attempt(context, call, [&](size_t) { return ::readlink(joined.c_str(), text.data(), text.size()); });
  if (size < 0 && (is_absent(errno) || errno == EINVAL)) return joined;
  if (size < 0 || links_left == 0) throw system_error(call, size < 0 ? errno : ELOOP);
  const std::string target(text.data(), size);
  return resolve_within(context, target.starts_with('/') ? target : join_path(parent, target),
                        links_left - 1);
}

void copy_file(const Context& context, const std::string& from, const std::string& to, bool sync) {
  const Descriptor source = open_file(context, from, O_RDONLY);
  Descriptor copy = open_file(context, to, O_WRONLY | O_CREAT | O_EXCL);
  const auto send = [&](size_t size_bytes) {
    return ::sendfile(copy.get(), source.get(), nullptr, size_bytes);
  };
  while (require(context, {Op::write, to, {}, copy_step_bytes}, send) > 0) context.check_cancelled();
  if (sync) require(context, {Op::sync_file, to}, [&](size_t) { return ::fdatasync(copy.get()); });
  copy.close(context, to);
}

}  // namespace

std::optional<Status> examine(const Context& context, const std::string& path, Links links) {
  return examine_in(context, AT_FDCWD, path, path.c_str(), links);
}

std::optional<Status> examine_in(const Context& context, int folder, std::string_view path, const char* name,
                                 Links links) {
  Status status{};
  const Call call{Op::stat, path};
  const int flags = links == Links::keep ? AT_SYMLINK_NOFOLLOW : 0;
  if (attempt(context, call, [&](size_t) { return ::fstatat(folder, name, &status, flags); }) == 0)
    return status;
  if (is_absent(errno)) return std::nullopt;
  throw system_error(call, errno);
}

Status examine_open(const Context& context, int descriptor, std::string_view path) {
  Status status{};
  require(context, {Op::stat, path}, [&](size_t) { return ::fstat(descriptor, &status); });
  return status;
}

std::string resolve(const Context& context, const std::string& path) {
  return resolve_within(context, path, most_links);
}

bool stays_below(std::string_view name) {
  if (name.find('\0') != std::string_view::npos) return false;
  while (true) {
    const std::string_view step = name.substr(0, name.find('/'));
    if (step.empty() || step == "." || step == "..") return false;
    if (step.size() == name.size()) return true;
    name.remove_prefix(step.size() + 1);
  }
}

void remove_file(const Context& context, const std::string& path) {
  const Call call{Op::remove, path};
  if (attempt(context, call, [&](size_t) { return ::unlink(path.c_str()); }) < 0 && !is_absent(errno)) {
    throw system_error(call, errno);
  }
}

void move_over(const Context& context, const std::string& from, const std::string& to) {
  require(context, {Op::rename, from, to}, [&](size_t) { return ::rename(from.c_str(), to.c_str()); });
}

bool move_if_free(const Context& context, const std::string& from, const std::string& to) {
  const Call call{Op::rename, from, to};
  const auto move = [&](size_t) {
    return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
  };
  if (attempt(context, call, move) == 0) return true;
  if (errno == EEXIST) return false;
  if (!lacks_rename_flags(errno)) throw system_error(call, errno);
  // The output's lock still keeps other jobs out of the gap.
  if (examine(context, to)) return false;
  move_over(context, from, to);
  return true;
}

bool copy_permissions(const Context& context, const Status& model, const std::string& path) {
  const Call call{Op::set_mode, path};
  const auto allowed = [&](auto change) {
    if (attempt(context, call, change) == 0) return true;
    if (errno == EPERM || errno == EINVAL || errno == EOPNOTSUPP || errno == ENOSYS) return false;
    throw system_error(call, errno);
  };
  // The group goes apart from the user, since a member may set it. Either may clear bits of the mode.
  const bool group = allowed([&](size_t) { return ::chown(path.c_str(), -1, model.st_gid); });
  const bool user = allowed([&](size_t) { return ::chown(path.c_str(), model.st_uid, -1); });
  const bool mode = allowed([&](size_t) { return ::chmod(path.c_str(), model.st_mode & ALLPERMS); });
  return group && user && mode;
}

void link_or_copy(const Context& context, const std::string& from, const std::string& to, bool sync) {
  const Call call{Op::link, from, to};
  if (attempt(context, call, [&](size_t) { return ::link(from.c_str(), to.c_str()); }) == 0) return;
  if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS && errno != EXDEV) {
    throw system_error(call, errno);
  }
  copy_file(context, from, to, sync);
}

}  // namespace cleave::io
