// An HTTP request and its reply.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/spelling.h"

namespace cleave::io::store {

// Bytes to send, which it does not own: in memory, or wherever a function can read them again and again.
class Body {
 public:
  using Read = std::function<void(size_t offset, std::span<char> into)>;

  Body() = default;
  explicit Body(std::string_view bytes) : bytes_(bytes), size_bytes_(bytes.size()) {}
  Body(size_t size_bytes, Read read) : size_bytes_(size_bytes), read_(std::move(read)) {}

  size_t size_bytes() const { return size_bytes_; }

  void read(size_t offset, std::span<char> into) const {
    if (read_) return read_(offset, into);
    bytes_.copy(into.data(), into.size(), offset);
  }

  void for_each_run(const std::function<void(std::string_view)>& use) const {
    if (!read_) return use(bytes_);
    std::string run;
    for (size_t offset = 0; offset < size_bytes_; offset += run.size()) {
      run.resize(std::min(run_bytes, size_bytes_ - offset));
      read_(offset, run);
      use(run);
    }
  }

 private:
  static constexpr size_t run_bytes = size_t{1} << 17;
  std::string_view bytes_;
  size_t size_bytes_ = 0;
  Read read_;
};

struct Url {
  std::string origin;  // scheme://host[:port]
  std::string path;    // encoded; it may end in a query that came encoded

  static Url parse(std::string_view text);
  std::string_view host() const { return std::string_view(origin).substr(origin.find("://") + 3); }
};

struct Request {
  std::string method = "GET";
  Url url;
  Fields query;
  Fields headers;  // named in lower case
  Body body;
  std::span<char> into;  // where the body of a successful reply goes, if not into the reply itself

  std::string ca_bundle;             // trusted instead of the system's certificates
  bool local_service = false;        // it answers on this machine's own link, so never through a proxy
  std::vector<std::string> secrets;  // to blot out of whatever the server says
};

enum class Failure { none, unreached, broken, permanent };

struct Reply {
  Failure failure = Failure::none;
  int status = 0;  // 0 after a failure
  Fields headers;  // named in lower case
  std::string body;
  size_t filled_bytes = 0;  // of the request's `into`

  std::string code;     // the service's name for its refusal
  std::string message;  // about the refusal or the failure, free of secrets
  unsigned attempts = 1;

  bool ok() const { return status >= 200 && status < 300; }
  // "403 AccessDenied: Access Denied", or what went wrong with the connection.
  std::string describe() const;
};

}  // namespace cleave::io::store
