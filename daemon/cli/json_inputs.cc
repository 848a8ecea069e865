#include "daemon/cli/json_inputs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "daemon/cli/share_files.h"
#include "daemon/csv/spellings.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// Takes events rather than a parsed document, which would round an integer over 64 bits and hide a repeated name.
class JsonInputs final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonInputs(InputCollector& inputs, std::optional<Party> giver, std::string_view text)
      : inputs_(inputs), giver_(giver), text_(text) {}

  bool null() override { return share_ ? AddField(nullptr) : Add(""); }
  bool binary(binary_t& /*value*/) override { throw Unexpected("binary data"); }
  bool boolean(bool value) override { return share_ ? AddField(value) : Add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return Add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override {
    return share_ ? AddField(value) : Add(std::to_string(value));
  }
  // Data frames write whole numbers as "12.0". From 2^53 on, such a number may have been rounded, and is an error.
  bool number_float(number_float_t value, const string_t& written) override {
    const Type type = in_object_ && !share_ ? Port().type : kBool;
    if (type.is_float()) return Add(written);
    if (type.is_text() && written.find_first_of(".eE") != std::string::npos)
      throw BadInput("input '{}' is text, and holds a float, which may be an id that was rounded", Printable(name_));
    const std::string text = WithoutExponent(written);
    const std::size_t point = text.find_last_not_of('0');
    return Add(point != std::string::npos && text[point] == '.' && std::abs(value) < 0x1p53 ? text.substr(0, point)
                                                                                            : text);
  }
  bool string(string_t& text) override { return share_ ? AddField(std::move(text)) : Add(text); }

  bool start_object(std::size_t /*size*/) override {
    if (array_ || share_) throw Unexpected("an object");
    if (std::exchange(in_object_, true)) share_ = Json::object();
    return true;
  }
  bool key(string_t& name) override {
    (share_ ? field_ : name_) = Trim(name);
    return true;
  }
  bool end_object() override {
    const std::optional<Json> json = std::exchange(share_, std::nullopt);
    if (!json) {
      if (spare_ && !took_share_) inputs_.FailUnknown(*spare_);
    } else if (!IsShare(*json)) {
      throw Unexpected("an object that is no share");
    } else if (inputs_.Knows(name_)) {
      AddShare(Reading(Printable(name_), [&] { return ShareFromJson(*json); }));
    } else {
      spare_ = name_;
    }
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (!in_object_ || array_ || share_) throw Unexpected(share_ ? "an object" : "an array within an array");
    array_ = inputs_.Open(name_, true, giver_);
    return true;
  }
  bool end_array() override {
    array_.reset();
    return true;
  }

  // The library's own message would quote the text, which is secret.
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr int kNumberOverflow = 406;
    const std::string_view before = text_.substr(0, std::max<std::size_t>(position, 1) - 1);
    throw BadInput(
        "line {}, column {}: {}", std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'),
        error.id == kNumberOverflow ? "a number this long must be in quotes" : "this is not valid JSON" + Hint(before));
  }

 private:
  const InputPort& Port() const { return array_ ? inputs_.signature().inputs[*array_] : inputs_.PortOf(name_, giver_); }

  void AddShare(const Column& share) {
    const std::size_t index = inputs_.OpenShare(name_, share);
    const InputPort& port = inputs_.signature().inputs[index];
    const std::uint64_t first = inputs_.so_far()[index].value().rows();
    if (port.rows == InputPort::Rows::kArray && first_rows_.try_emplace(port.length, first).first->second != first)
      throw BadInput("its arrays would start at different rows, as an earlier file has only some of them");
    inputs_.AddColumn(index, share);
    took_share_ = true;
  }

  std::string Hint(std::string_view before) const {
    const std::string_view rest = text_.substr(std::min(before.size(), text_.size()));
    if (Trim(text_).empty()) return ": the file is empty";
    if (rest.empty()) return ": it ends too soon";
    if (rest.starts_with("NaN") || rest.starts_with("Infinity"))
      return ": JSON has no NaN or Infinity; for a float, write \"nan\" or \"inf\" in quotes, and for a missing value, "
             "null";
    if (Trim(before).ends_with(',') && (rest.starts_with('}') || rest.starts_with(']')))
      return ": a comma comes before the bracket";
    return "";
  }

  bool AddField(Json value) {
    constexpr std::size_t kMostFields = 32;
    if (share_.value().size() == kMostFields) throw Unexpected("an object");
    share_.value()[field_] = std::move(value);
    return true;
  }

  bool Add(std::string_view text) {
    if (!in_object_ || share_) throw Unexpected("an object");
    inputs_.AddText(array_ ? *array_ : inputs_.Open(name_, false, giver_), text);
    return true;
  }

  BadInput Unexpected(std::string_view found) const {
    if (!in_object_) return BadInput("the file must be one JSON object of names, like {{\"amount\": [1, 2]}}");
    const std::string place = array_ ? fmt::format(" at index {}", inputs_.so_far()[*array_].value().rows()) : "";
    return BadInput("input '{}' holds {}{}; it must be a number, a string, a bool or null, or an array of them",
                    Printable(name_), found, place);
  }

  InputCollector& inputs_;
  std::optional<Party> giver_;
  std::string_view text_;
  bool in_object_ = false;
  std::string name_;
  std::optional<std::size_t> array_;
  std::optional<Json> share_;  // The object that is being read in place of a value.
  std::string field_;
  std::optional<std::string> spare_;  // A job's file may have more shares than this program takes.
  bool took_share_ = false;
  std::map<std::size_t, std::uint64_t> first_rows_;  // Of this file's shares, by their length's index.
};

}  // namespace

void ReadJsonInputs(std::string_view text, std::optional<Party> giver, InputCollector& inputs) {
  JsonInputs reader(inputs, giver, text);
  nlohmann::json::sax_parse(text, &reader, nlohmann::json::input_format_t::json, true, true);
}

}  // namespace duet
