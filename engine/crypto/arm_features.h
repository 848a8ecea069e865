// Which of the optional instructions an ARM processor has.
#pragma once

#ifdef __aarch64__
#include <sys/auxv.h>

namespace duet {

inline bool HasArmAes() { return (getauxval(AT_HWCAP) & HWCAP_AES) != 0; }
inline bool HasArmPmull() { return (getauxval(AT_HWCAP) & HWCAP_PMULL) != 0; }

}  // namespace duet
#endif
