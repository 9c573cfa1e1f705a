// A folder of a test's own, removed afterwards.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cleave::test {

using Files = std::map<std::string, std::string>;

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  // In one call, but for what has no size, such as a FIFO.
  std::string bytes(std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0, '\0');
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  std::ostringstream rest;
  rest << file.rdbuf();
  bytes += rest.str();
  return bytes;
}

class Scratch {
 public:
  Scratch() : Scratch(std::filesystem::temp_directory_path()) {}
  explicit Scratch(const std::filesystem::path& parent) : root_((parent / "cleave-test-XXXXXX").string()) {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  std::string path(const std::string& name = "") const { return name.empty() ? root_ : root_ + "/" + name; }

  // Returns the file's path.
  std::string put(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::string get(const std::string& name) const { return read_file(path(name)); }

  // Every file below a folder, hidden ones too. An empty folder shows as "name/".
  Files files(const std::string& folder = "") const {
    Files found;
    if (!std::filesystem::exists(path(folder))) return found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path(folder))) {
      const std::string name = entry.path().lexically_relative(path(folder)).string();
      if (entry.is_regular_file()) found[name] = read_file(entry.path());
      if (entry.is_directory() && std::filesystem::is_empty(entry.path())) found[name + "/"] = "";
    }
    return found;
  }

 private:
  std::string root_;
};

}  // namespace cleave::test
