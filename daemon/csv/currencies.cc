#include "daemon/csv/currencies.h"

#include <algorithm>
#include <array>

#include "engine/values/text_hash.h"

namespace duet {
namespace {

constexpr std::string_view kCurrentCodes =
    "AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BHD BIF BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF CHE CHF "
    "CHW CLF CLP CNY COP COU CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD "
    "HKD HNL HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD "
    "MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN "
    "PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD "
    "TWD TZS UAH UGX USD USN UYI UYU UYW UZS VED VES VND VUV WST XAD XAF XAG XAU XBA XBB XBC XBD XCD XCG XDR XOF XPD "
    "XPF XPT XSU XTS XUA XXX YER ZAR ZMW ZWG ";
// Since the euro's notes came in.
constexpr std::string_view kWithdrawnCodes =
    "ANG ATS AZM BEF BGN BYR CSD CUC CYP DEM EEK ESP FIM FRF GHC GRD HRK IEP ITL LTL LUF LVL MGF MRO MTL MZM NLG PTE "
    "ROL SDD SIT SKK SLL SRG STD TMM TRL USS VEB VEF XFU YUM ZMK ZWD ZWL ZWN ZWR ";
constexpr auto kSigns = std::to_array<std::string_view>(
    {"$",  "€",   "£",  "¥",   "₹",  "₩",   "₽",   "₺",   "₪",   "₫",  "₴",  "₦",  "₱",  "฿",
     "￥", "US$", "A$", "AU$", "C$", "CA$", "HK$", "MX$", "NZ$", "R$", "S$", "zł", "Kč", "kr"});

// Without the spaces, brackets and signs of a number around it.
std::string_view WordIn(std::string_view text) {
  constexpr std::string_view kMinus = "\u2212";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text.remove_prefix(text.starts_with(kMinus) ? kMinus.size() : std::min(text.find_first_not_of("(+-"), text.size()));
    text.remove_suffix(text.ends_with(kMinus) ? kMinus.size() : text.size() - (text.find_last_not_of("()+-.,") + 1));
    text = TrimWhiteSpace(text);
  }
  return text;
}

}  // namespace

bool IsCurrency(std::string_view word) {
  if (word.size() != 3 || !std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; }))
    return std::ranges::find(kSigns, word) != kSigns.end();
  return kCurrentCodes.find(word) != std::string_view::npos || kWithdrawnCodes.find(word) != std::string_view::npos;
}

std::string TakeCurrency(std::string& cell) {
  if (std::ranges::all_of(cell, [](char c) { return c >= '+' && c <= '9'; })) return "";
  if (cell.find("0x") != std::string::npos || cell.find("0X") != std::string::npos) return "";
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view text = cell;
  for (const std::string_view end :
       {text.substr(0, text.find_first_of(kDigits)), text.substr(text.find_last_of(kDigits) + 1)}) {
    const std::string_view word = WordIn(end);
    if (word.empty() || !IsCurrency(word)) continue;
    const std::size_t at = word.data() - text.data();
    std::string currency(word);
    cell = std::string(TrimWhiteSpace(text.substr(0, at))).append(TrimWhiteSpace(text.substr(at + word.size())));
    if (cell == "-") cell = "0";  // As accountants write it.
    return currency;
  }
  return "";
}

}  // namespace duet
