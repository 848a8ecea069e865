// libFuzzer's entry points, for scripts/fuzz:
//
//   guided_fuzzer --TARGET [-OPTION=VALUE...] FOLDER   adds the seeds to the corpus in FOLDER, and fuzzes
//   guided_fuzzer --TARGET FILE...                     runs those inputs
#include <cstdlib>
#include <fstream>
#include <map>

#include "daemon/system/files.h"
#include "tests/fuzz/fuzzer.h"

namespace duet {
namespace {

// The first call names the target.
Fuzzer& TheFuzzer(std::string_view option = "") {
  static const std::unique_ptr<Fuzzer> kFuzzer = [&] {
    const std::map<std::string_view, std::unique_ptr<Fuzzer> (*)()> makers = {{"--bristol", MakeBristolFuzzer},
                                                                              {"--language", MakeLanguageFuzzer},
                                                                              {"--sql", MakeSqlFuzzer},
                                                                              {"--link", MakeLinkFuzzer},
                                                                              {"--blocks", MakeBlockFuzzer}};
    if (!makers.contains(option)) Fault("the first argument is --bristol, --language, --sql, --link or --blocks");
    return makers.at(option)();
  }();
  return *kFuzzer;
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const Fuzzer& fuzzer = TheFuzzer(*count > 1 ? (*arguments)[1] : "");
  const auto report = [] {
    for (const auto& [what, times] : TheFuzzer().tally()) fmt::print(stderr, "{:>10} {}\n", times, what);
  };
  Require(std::atexit(report) == 0, "the tally will be reported");
  if (const Path corpus = (*arguments)[*count - 1]; std::filesystem::is_directory(corpus)) {
    for (std::size_t i = 0; i < fuzzer.seeds().size(); ++i)
      std::ofstream(corpus / fmt::format("seed-{}", i)) << fuzzer.seeds()[i];
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
  Dice dice(seed);
  if (Roll(dice, 4) == 0) return LLVMFuzzerMutate(data, size, most);
  std::string input(data, size);
  TheFuzzer().Mutate(input, dice);
  return input.copy(data, most);
}

// Changes to a malformed input hardly ever mend it, so such inputs would crowd the corpus and keep the search in the
// parser. They are run, but only short ones may be kept.
int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  constexpr std::size_t kLongestMalformed = 16;
  return TheFuzzer().Run({data, size}) || size <= kLongestMalformed ? 0 : -1;
}

}  // extern "C"

}  // namespace duet
