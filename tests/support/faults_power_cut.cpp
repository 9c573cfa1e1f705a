#include "support/faults_power_cut.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

namespace cleave::test {
namespace {

namespace fs = std::filesystem;

using Inode = ino_t;                         // 0 for none
using Name = std::pair<Inode, std::string>;  // a folder, and a name in it
using Names = std::map<Name, Inode>;

struct Content {
  mode_t mode = 0;
  time_t modified_s = 0;
  long modified_ns = 0;
  size_t version = 0;  // of its bytes, which thousands of states share
  bool operator<(const Content& other) const {
    return std::tie(mode, modified_s, modified_ns, version) <
           std::tie(other.mode, other.modified_s, other.modified_ns, other.version);
  }
};

// By path below the root, so a folder comes before what it holds.
using State = std::map<std::string, std::pair<Inode, Content>>;

// What one call did to names: it happens whole or not at all.
struct Change {
  Names edits;
  std::set<Inode> moved;
  bool durable = false;

  bool touches(const std::set<Inode>& inodes) const {
    return std::ranges::any_of(moved, [&](Inode inode) { return inodes.contains(inode); });
  }

  // A rename lasts once the folder that gained the name is synced.
  bool is_synced_with(Inode folder) const {
    const bool adds = std::ranges::any_of(edits, [](const auto& edit) { return edit.second != 0; });
    return std::ranges::any_of(
        edits, [&](const auto& edit) { return edit.first.first == folder && (edit.second != 0 || !adds); });
  }
};

Inode find(const Names& names, const Name& name) {
  const auto found = names.find(name);
  return found == names.end() ? 0 : found->second;
}

}  // namespace

class PowerCuts::Model {
 public:
  explicit Model(std::string root)
      : vault_(fs::path(root).parent_path()), root_(std::move(root)), root_inode_(observe(root_)) {
    scan(root_, root_inode_, first_names_);
    names_ = first_names_;
    synced_ = current_;
  }
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() {
    for (const int folder : held_folders_) ::close(folder);
  }

  void before(const io::Call& call, bool fails) {
    const std::lock_guard lock(mutex_);
    const size_t number = calls_++;
    if (call.op == io::Op::stat || call.op == io::Op::list || call.op == io::Op::read) return;
    catch_up();
    for (State& state : possible_states()) cuts_.emplace(std::move(state), Cut{number});
    if (!fails) note_sync(call);
  }

  size_t replay(const std::function<void(const Cut&)>& check) {
    catch_up();
    for (State& state : possible_states()) {
      cuts_.emplace(std::move(state), Cut{calls_}).first->second.after_end = true;
    }
    for (const auto& [state, cut] : cuts_) {
      restore(state);
      check(cut);
    }
    return cuts_.size();
  }

 private:
  std::string kept_path(Inode inode) const { return vault_.path(std::to_string(inode)); }

  // Holds on to all that it sees, so that no inode number comes twice. 0 for what another thread has just
  // moved.
  Inode observe(const std::string& path) {
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) return 0;
    const Inode inode = status.st_ino;
    if (!current_.contains(inode)) {
      if (S_ISDIR(status.st_mode)) {
        held_folders_.push_back(::open(path.c_str(), O_PATH | O_CLOEXEC));
      } else if (::link(path.c_str(), kept_path(inode).c_str()) != 0) {
        return 0;
      }
      synced_[inode] = {status.st_mode};
    }
    current_[inode] = S_ISREG(status.st_mode) ? Content{status.st_mode, status.st_mtim.tv_sec,
                                                        status.st_mtim.tv_nsec, version_of(inode)}
                                              : Content{status.st_mode};
    return inode;
  }

  size_t version_of(Inode inode) {
    std::string bytes = read_file(kept_path(inode));
    const size_t version = std::ranges::find(versions_, bytes) - versions_.begin();
    if (version == versions_.size()) versions_.push_back(std::move(bytes));
    return version;
  }

  void scan(const std::string& path, Inode folder, Names& names) {
    std::error_code gone;
    for (const auto& entry : fs::directory_iterator(path, gone)) {
      const Inode inode = observe(entry.path());
      if (inode == 0) continue;
      names[{folder, entry.path().filename()}] = inode;
      if (S_ISDIR(current_[inode].mode)) scan(entry.path(), inode, names);
    }
  }

  // The seam tells only what is about to be tried, so the tree itself has to show what came of it.
  void catch_up() {
    Names now;
    scan(root_, root_inode_, now);
    Names all = now;
    all.insert(names_.begin(), names_.end());
    std::vector<Change> fresh;
    for (const auto& entry : all) {
      const Name& name = entry.first;
      if (find(names_, name) == find(now, name)) continue;
      Change change{{{name, find(now, name)}}, {find(names_, name), find(now, name)}};
      change.moved.erase(0);
      for (auto other = fresh.begin(); other != fresh.end();) {
        if (!other->touches(change.moved)) {
          ++other;
          continue;
        }
        change.edits.merge(other->edits);
        change.moved.merge(other->moved);
        other = fresh.erase(other);
      }
      fresh.push_back(std::move(change));
    }
    changes_.insert(changes_.end(), fresh.begin(), fresh.end());
    names_ = std::move(now);
  }

  void note_sync(const io::Call& call) {
    if (call.op == io::Op::sync_file_system) {
      synced_ = current_;
      for (Change& change : changes_) change.durable = true;
    }
    if (call.op != io::Op::sync_file && call.op != io::Op::sync_folder) return;
    struct stat status {};
    if (::stat(std::string(call.path).c_str(), &status) != 0 || !current_.contains(status.st_ino)) return;
    synced_[status.st_ino] = current_[status.st_ino];
    for (Change& change : changes_) change.durable = change.durable || change.is_synced_with(status.st_ino);
  }

  // Of the changes that are not durable: each one alone, all but each one, and those up to each one.
  std::vector<State> possible_states() const {
    std::vector<State> states{state([](size_t) { return false; }, synced_),
                              state([](size_t) { return true; }, current_)};
    for (size_t one = 0; one < changes_.size(); ++one) {
      if (changes_[one].durable) continue;
      states.push_back(state([&](size_t index) { return index == one; }, synced_));
      states.push_back(state([&](size_t index) { return index != one; }, synced_));
      states.push_back(state([&](size_t index) { return index <= one; }, synced_));
    }
    return states;
  }

  State state(const std::function<bool(size_t)>& keeps, const std::map<Inode, Content>& contents) const {
    std::vector<const Change*> kept;
    std::set<Inode> moved_later;
    for (size_t index = changes_.size(); index-- > 0;) {
      const Change& change = changes_[index];
      if (!change.durable && !keeps(index) && !change.touches(moved_later)) continue;
      kept.push_back(&change);
      moved_later.insert(change.moved.begin(), change.moved.end());
    }
    Names names;
    for (const Change* change : kept) names.insert(change->edits.begin(), change->edits.end());
    names.insert(first_names_.begin(), first_names_.end());
    State found;
    collect(names, contents, root_inode_, "", found);
    return found;
  }

  static void collect(const Names& names, const std::map<Inode, Content>& contents, Inode folder,
                      const std::string& path, State& found) {
    for (auto at = names.lower_bound({folder, ""}); at != names.end() && at->first.first == folder; ++at) {
      if (at->second == 0) continue;
      const std::string inner = path + "/" + at->first.second;
      found[inner] = {at->second, contents.at(at->second)};
      collect(names, contents, at->second, inner, found);
    }
  }

  void restore(const State& state) const {
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(root_), {})) {
      fs::remove_all(path);
    }
    for (const auto& [name, item] : state) {
      const auto& [inode, content] = item;
      const std::string path = root_ + name;
      if (S_ISDIR(content.mode)) {
        fs::create_directory(path);
      } else {
        fs::create_hard_link(kept_path(inode), path);
      }
      if (!S_ISLNK(content.mode)) ::chmod(path.c_str(), content.mode & ALLPERMS);
      if (!S_ISREG(content.mode)) continue;
      std::ofstream(path, std::ios::binary) << versions_[content.version];
      const timespec modified{content.modified_s, content.modified_ns};
      ::utimensat(AT_FDCWD, path.c_str(), std::array{modified, modified}.data(), 0);
    }
  }

  std::mutex mutex_;
  const Scratch vault_;  // a hard link to every file that the tree has held
  std::vector<int> held_folders_;
  std::vector<std::string> versions_ = {""};
  std::map<Inode, Content> current_;
  std::map<Inode, Content> synced_;
  const std::string root_;
  const Inode root_inode_;
  Names first_names_;
  Names names_;
  std::vector<Change> changes_;
  size_t calls_ = 0;
  std::map<State, Cut> cuts_;
};

PowerCuts::PowerCuts(const Scratch& tree, io::Faults* also)
    : model_(std::make_unique<Model>(tree.path())), also_(also) {}

PowerCuts::~PowerCuts() = default;

io::Verdict PowerCuts::before(const io::Call& call) {
  const io::Verdict verdict = also_ != nullptr ? also_->before(call) : io::Verdict{};
  model_->before(call, verdict.error != 0);
  return verdict;
}

size_t PowerCuts::replay(const std::function<void(const Cut&)>& check) { return model_->replay(check); }

}  // namespace cleave::test
