#include "daemon/cli/share_files.h"

#include "daemon/messages/values.h"

namespace duet {
namespace {

constexpr const char* kVersionKey = "duet_share";
// A share with a mark has the second, so that no earlier release reads it without the mark.
constexpr int kPlainVersion = 1;
constexpr int kMarkedVersion = 2;

// Any bytes are a share of something, so damage would otherwise go unseen.
std::string CheckOf(const Column& share) {
  const ShareLabel& label = share.share().value();
  Hasher hasher(label.mark ? "duet share 2" : "duet share 1");
  if (label.mark) hasher.Add(*label.mark);
  hasher.Add(share.type().name()).Add(share.format().name()).Add(share.is_array() ? 1 : 0);
  return ToHex(hasher.Add(label.tag).Add(label.half).Add(share.bytes()).Finish()).substr(0, 16);
}

}  // namespace

Json ShareJson(const Column& share) {
  const ShareLabel& label = share.share().value();
  Json json = {{kVersionKey, label.mark ? kMarkedVersion : kPlainVersion},
               {"type", share.type().name()},
               {"format", share.format().name()},
               {"is_array", share.is_array()},
               {"tag", ToHex(label.tag)},
               {"half", label.half}};
  if (label.mark) json["mark"] = *label.mark;
  json["data"] = ToHex(share.bytes());
  json["check"] = CheckOf(share);
  return json;
}

bool IsShare(const Json& json) { return json.is_object() && json.contains(kVersionKey); }

Column ShareFromJson(const Json& json) {
  const auto damaged = [](std::string_view sign) {
    return BadInput("the share has been changed or damaged ({}); get the file again", sign);
  };
  const Json version = json.value(kVersionKey, Json());
  if (version.is_number() && version > kMarkedVersion)
    throw BadInput("the share is of a newer format than {}, which this release reads", kMarkedVersion);
  if (version != kPlainVersion && version != kMarkedVersion) throw damaged("it has no version");
  try {
    const auto text = [&](const char* key) -> const std::string& { return json.at(key).get_ref<const std::string&>(); };
    std::optional<std::uint64_t> mark;
    if (version == kMarkedVersion) mark = json.at("mark").get<std::uint64_t>();
    Column share = EmptyShare(text("type"), text("format"), json.at("is_array").get<bool>(),
                              ParseLabel(text("tag"), json.at("half").get<std::uint64_t>(), mark));
    share.AppendZeros(text("data").size() / 2 / share.stride());
    if (!FromHex(text("data"), share.bytes()) || share.width() == 0 || (!share.is_array() && share.rows() != 1))
      throw damaged("its data is not whole rows in hex");
    if (CheckOf(share) != text("check")) throw damaged("its check fails");
    if (!share.IsCanonical()) throw damaged("a row has more bits than its type");
    return share;
  } catch (const Json::exception&) {
    throw damaged("a field is missing, or of the wrong kind");
  }
}

}  // namespace duet
