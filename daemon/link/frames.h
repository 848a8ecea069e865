// The link's messages as bytes: each follows its length, which takes four little-endian bytes.
#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <string>

#include "engine/base/bytes.h"

namespace duet {

inline constexpr std::uint32_t kMaxFrameBytes = 64 * kKiB;

using WireMessage = google::protobuf::Message;

std::string Frame(const WireMessage& message);
// Throws PeerMisbehaved.
void ParseFrame(const std::string& body, WireMessage& message);

// Gathers one frame after another, and reads no byte past the end of a frame.
class FrameReader {
 public:
  // `read` returns how many bytes were ready. This returns whether a whole frame has arrived, and then gives its body.
  bool Read(const std::function<std::size_t(MutableBytes)>& read, std::string& body);

 private:
  std::string frame_;
  std::size_t filled_ = 0;
};

}  // namespace duet
