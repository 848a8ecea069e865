// Turns the bytes of a file into UTF-8, with iconv.
#pragma once

#include <iconv.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace duet {

// Removes a byte-order mark from the front of `bytes`, and returns the encoding that it stands for.
std::optional<std::string> TakeByteOrderMark(std::string_view& bytes);

class Decoder {
 public:
  // Throws BadInput if the system has no such encoding.
  explicit Decoder(std::string encoding);

  // Appends the whole characters of `from` to `to`, and leaves the rest for the next call. Throws BadInput, which names
  // the line, at bytes that are not of the encoding.
  void Convert(std::string_view& from, bool is_last, std::string& to);

 private:
  // Returns 0, or the errno with which iconv stopped. With no `in`, writes out what iconv has held back.
  int Run(char** in, std::size_t& left, std::string& to);

  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, decltype(&iconv_close)> state_{nullptr, &iconv_close};
  std::uint64_t feeds_ = 0;
  std::uint64_t returns_ = 0;  // They end the lines of a file that has no feeds.
};

}  // namespace duet
