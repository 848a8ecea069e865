#include "daemon/link/frames.h"

#include <algorithm>
#include <cstring>

#include "engine/base/errors.h"

namespace duet {

std::string Frame(const WireMessage& message) {
  const std::string body = message.SerializeAsString();
  if (body.size() > kMaxFrameBytes) throw InternalError("a link message of {} bytes is too large", body.size());
  const auto size = static_cast<std::uint32_t>(body.size());
  return std::string(AsText(AsBytes(std::span(&size, 1)))) + body;
}

void ParseFrame(const std::string& body, WireMessage& message) {
  if (!message.ParseFromString(body)) throw PeerMisbehaved("the peer sent a malformed {}", message.GetTypeName());
  message.DiscardUnknownFields();  // Parsed, they can take many times their size.
}

bool FrameReader::Read(const std::function<std::size_t(MutableBytes)>& read, std::string& body) {
  const auto fill_to = [&](std::size_t size) {
    frame_.resize(std::max(frame_.size(), size));
    if (filled_ < size) filled_ += read(AsMutableBytes(frame_).subspan(filled_));
    return filled_ >= size;
  };
  std::uint32_t size = 0;
  if (!fill_to(sizeof size)) return false;
  std::memcpy(&size, frame_.data(), sizeof size);
  if (size > kMaxFrameBytes)
    throw PeerMisbehaved("a message of {} bytes is over the limit of {}", size, kMaxFrameBytes);
  if (!fill_to(sizeof size + size)) return false;
  body = frame_.substr(sizeof size);
  frame_.clear();
  filled_ = 0;
  return true;
}

}  // namespace duet
