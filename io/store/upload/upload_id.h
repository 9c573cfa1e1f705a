// All that any process needs to complete an upload. It holds no secret, and is a receipt's token.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::io::store {

struct UploadId {
  // Random, and stored with the object: after a lost reply it tells our object from anybody else's.
  std::string mark;
  std::string id;                   // the store's name for the upload, if it has one
  std::vector<std::string> proofs;  // one for each segment; none for an object that is sent whole

  static UploadId fresh();
  static std::optional<UploadId> parse(std::string_view token);
  std::string token() const;
};

}  // namespace cleave::io::store
