#include "store/http/libraries.h"

#include "cleave/error.hpp"

namespace cleave::io::store {

const Curl& curl() {
  static const Curl loaded = [] {
    const Curl functions;
    const CURLcode code = functions.curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) throw Error(Code::io, "libcurl", functions.curl_easy_strerror(code));
    return functions;
  }();
  return loaded;
}

const Crypto& crypto() {
  static const Crypto loaded;
  return loaded;
}

}  // namespace cleave::io::store
