// Usage: iconv-probe ENCODING FILE
// Converts a file to UTF-8 and drops the result: the least work that reading such a file can take.
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include <array>
#include <cstdio>

int main(int count, char** words) {
  if (count != 3) {
    std::fputs("usage: iconv-probe ENCODING FILE\n", stderr);
    return 2;
  }
  alignas(4096) static std::array<char, 64 * 1024> in;
  static std::array<char, 4 * in.size()> out;
  iconv_t converter = iconv_open("UTF-8", words[1]);
  const int file = open(words[2], O_RDONLY);
  for (off_t offset = 0;;) {
    const ssize_t size = pread(file, in.data(), in.size(), offset);
    if (size == 0) return 0;
    char* from = in.data();
    char* to = out.data();
    size_t left_bytes = size;
    size_t room_bytes = out.size();
    if (size > 0) iconv(converter, &from, &left_bytes, &to, &room_bytes);
    if (from == in.data()) {
      std::perror(words[2]);
      return 1;
    }
    offset += from - in.data();
  }
}
