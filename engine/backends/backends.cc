#include "engine/backends/backends.h"

#include <algorithm>
#include <array>

#include "engine/backends/additive/additive.h"
#include "engine/backends/authenticated/authenticated.h"
#include "engine/backends/cut_and_choose/cut_and_choose.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/backends/intersection/intersection.h"
#include "engine/backends/spdz/spdz.h"
#include "engine/backends/tinyot/tinyot.h"
#include "engine/backends/yao/yao.h"

namespace duet {

std::span<const Backend* const> Backends() {
  static const std::array kYao = {Yao(kHalfGates), Yao(kGrr3), Yao(kPrfSs)};
  static const Gmw kGmw;
  static const Additive kAdditive;
  static const std::array kCopies = {CutAndChoose(kCovertOdds), CutAndChoose(kCovertOdds, kGrr3),
                                     CutAndChoose(kMaliciousOdds), CutAndChoose(kMaliciousOdds, kGrr3)};
  static const Authenticated kAuthenticated;
  static const TinyOt kTinyOt;
  static const Spdz kSpdz;
  static const Intersection kIntersection;
  static const auto kBackends =
      std::to_array<const Backend*>({&kYao[0], &kYao[1], &kYao[2], &kGmw, &kAdditive, &kCopies[0], &kCopies[1],
                                     &kCopies[2], &kCopies[3], &kAuthenticated, &kTinyOt, &kSpdz, &kIntersection});
  return kBackends;
}

const Backend* WithGarbler(const Backend* backend, std::optional<Party> garbler) {
  if (!garbler || backend->name() != kYaoName) return backend;
  const auto schemes = [](Party party) {
    return std::array{Yao(kHalfGates, party), Yao(kGrr3, party), Yao(kPrfSs, party)};
  };
  static const std::array kByGarbler = {schemes(Party::k0), schemes(Party::k1)};
  return &*std::ranges::find(kByGarbler.at(IndexOf(*garbler)), backend->garbling(), &Yao::garbling);
}

}  // namespace duet
