#include "store/http/connection.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <exception>
#include <new>

#include "cleave/error.hpp"
#include "io/buffer.h"
#include "io/waiting.h"
#include "store/http/libraries.h"

namespace cleave::io::store {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long socket_buffer_bytes = 256 * KiB;
constexpr size_t most_reply_bytes = 64 * MiB;  // a page of a listing is a few MiB at most

Failure failure_of(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
      return Failure::unreached;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_WRITE_ERROR:
      return Failure::permanent;
    default:
      return Failure::broken;
  }
}

// A request on its way. It is attached to the handles for as long as it lives.
class Transfer {
 public:
  Transfer(CURLM* multi, CURL* easy, const Request& request) : multi_(multi), easy_(easy), request_(request) {
    library_.curl_easy_reset(easy_);
    set_route();
    set_trust();
    set_headers();
    set_bodies();
    if (library_.curl_multi_add_handle(multi_, easy_) != CURLM_OK) throw std::bad_alloc();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    library_.curl_multi_remove_handle(multi_, easy_);
    library_.curl_easy_reset(easy_);  // so that it keeps no pointer to this object
  }

  Reply run(std::chrono::seconds patience, const std::function<void()>& check) {
    Clock::time_point moved_at = Clock::now();
    while (true) {
      int running = 0;
      if (library_.curl_multi_perform(multi_, &running) != CURLM_OK) throw std::bad_alloc();
      if (thrown_) std::rethrow_exception(thrown_);
      if (running == 0) return outcome();
      if (std::exchange(moved_, false)) moved_at = Clock::now();
      if (Clock::now() - moved_at > patience) {
        return failed(Failure::broken, fmt::format("no answer for {} s", patience.count()));
      }
      check();
      library_.curl_multi_poll(multi_, nullptr, 0, check_interval.count(), nullptr);
    }
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if (library_.curl_easy_setopt(easy_, option, value) == CURLE_OUT_OF_MEMORY) throw std::bad_alloc();
  }

  void set_route() {
    std::string url = request_.url.origin + request_.url.path;
    if (!request_.query.empty()) {
      url += (url.find('?') == std::string::npos ? '?' : '&') + encode_fields(request_.query);
    }
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PATH_AS_IS, 1L);  // ".." is a step like any other in a key
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "cleave");
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    if (request_.local_service) set(CURLOPT_PROXY, "");
  }

  void set_trust() {
    if (!request_.ca_bundle.empty()) {
      set(CURLOPT_CAINFO, request_.ca_bundle.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    } else if (has_certificate_folder()) {
      // Each connection would parse the system's whole bundle. From the folder it reads only what it needs.
      set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    }
  }

  bool has_certificate_folder() {
    static const bool found = [this] {
      const char* folder = nullptr;
      struct stat status {};
      library_.curl_easy_getinfo(easy_, CURLINFO_CAPATH, &folder);
      return folder != nullptr && stat(folder, &status) == 0;
    }();
    return found;
  }

  void add_header(const std::string& line) {
    curl_slist* longer = library_.curl_slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  void set_headers() {
    add_header("Expect:");  // it would cost each upload a round trip
    for (const auto& [name, value] : request_.headers) {
      if (value.find_first_of("\r\n") != std::string::npos) {
        throw Error(Code::usage, "",
                    fmt::format("the value for the HTTP header {} holds a line break", name));
      }
      add_header(fmt::format("{}: {}", name, value));
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_HEADERFUNCTION, &call<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
  }

  void set_bodies() {
    set(CURLOPT_WRITEFUNCTION, &call<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_BUFFERSIZE, socket_buffer_bytes);
    if (request_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (request_.method != "PUT" && request_.method != "POST") return;
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body.size_bytes()));
    set(CURLOPT_UPLOAD_BUFFERSIZE, socket_buffer_bytes);
    set(CURLOPT_READFUNCTION, &call<&Transfer::give_body>);
    set(CURLOPT_READDATA, this);
    set(CURLOPT_SEEKFUNCTION, &seek);
    set(CURLOPT_SEEKDATA, this);
  }

  // An exception must not pass through libcurl.
  template <size_t (Transfer::*method)(std::span<char>)>
  static size_t call(char* bytes, size_t size, size_t count, void* self) noexcept {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.moved_ = true;
    try {
      return (transfer.*method)({bytes, size * count});
    } catch (...) {
      transfer.thrown_ = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  // libcurl sends again by itself when a kept connection turns out to be closed.
  static int seek(void* self, curl_off_t offset, int /*origin*/) noexcept {
    static_cast<Transfer*>(self)->sent_bytes_ = static_cast<size_t>(offset);
    return CURL_SEEKFUNC_OK;
  }

  size_t give_body(std::span<char> room) {
    const size_t size_bytes = std::min(room.size(), request_.body.size_bytes() - sent_bytes_);
    request_.body.read(sent_bytes_, room.first(size_bytes));
    sent_bytes_ += size_bytes;
    return size_bytes;
  }

  size_t take_header(std::span<char> bytes) {
    const std::string_view line(bytes.data(), bytes.size());
    if (line.starts_with("HTTP/")) {
      reply_ = {.status = static_cast<int>(parse_number(line.substr(line.find(' ') + 1, 3)).value_or(0))};
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      reply_.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
    }
    return bytes.size();
  }

  size_t take_body(std::span<char> bytes) {
    if (reply_.ok() && !request_.into.empty()) {
      if (bytes.size() > request_.into.size() - reply_.filled_bytes) return 0;
      std::memcpy(request_.into.data() + reply_.filled_bytes, bytes.data(), bytes.size());
      reply_.filled_bytes += bytes.size();
    } else {
      if (reply_.body.size() + bytes.size() > most_reply_bytes) return 0;
      reply_.body.append(bytes.data(), bytes.size());
    }
    return bytes.size();
  }

  Reply outcome() {
    int queued = 0;
    const CURLMsg* message = library_.curl_multi_info_read(multi_, &queued);
    const CURLcode code = message != nullptr ? message->data.result : CURLE_RECV_ERROR;
    if (code == CURLE_WRITE_ERROR)
      return failed(Failure::permanent, "the reply is longer than was asked for");
    if (code != CURLE_OK) {
      return failed(failure_of(code),
                    error_text_[0] != 0 ? error_text_.data() : library_.curl_easy_strerror(code));
    }
    if (reply_.ok() && reply_.filled_bytes < request_.into.size()) {
      return failed(Failure::broken, "the reply is shorter than was asked for");
    }
    return std::move(reply_);
  }

  static Reply failed(Failure failure, std::string message) {
    return {.failure = failure, .message = std::move(message)};
  }

  const Curl& library_ = curl();
  CURLM* multi_;
  CURL* easy_;
  const Request& request_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, library_.curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  Reply reply_;
  size_t sent_bytes_ = 0;
  bool moved_ = false;
  std::exception_ptr thrown_;
};

}  // namespace

// curl_easy_perform would do, but it looks for a reason to stop only once a second.
Connection::Connection()
    : multi_(curl().curl_multi_init(), [](void* multi) { curl().curl_multi_cleanup(multi); }),
      easy_(curl().curl_easy_init(), [](void* easy) { curl().curl_easy_cleanup(easy); }) {
  if (!multi_ || !easy_) throw std::bad_alloc();
  curl().curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 1L);
}

Reply Connection::exchange(const Request& request, std::chrono::seconds patience,
                           const std::function<void()>& check) {
  origin_ = request.url.origin;
  return Transfer(multi_.get(), easy_.get(), request).run(patience, check);
}

}  // namespace cleave::io::store
