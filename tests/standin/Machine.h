#pragma once

// The machine that the stand-in driver and NVML play, from the environment:
//
//   STANDIN_GPUS    GPUs in CUDA's order, separated by spaces, each with comma-separated settings:
//                   "cc=90 cc=86,bus=1,memory=1000,used=10,mode=3,taken=1,mig=1,pools=0,throttle=4,
//                   split=0,integrated=1"
//   STANDIN_DRIVER  "version=13000,init=0,nvml=0,attributes=147,launch=100,green_context=1". The
//   launch
//                   of a graph takes `launch` microseconds. With green_context=0, cuStreamGetCtx
//                   refuses a part's stream, as it does before CUDA 13
//   STANDIN_USES    a file with a line for each process on a GPU: "GPU PID MEBIBYTES C", or G for
//   one
//                   that only draws. Their memory adds to `used`
//   STANDIN_LOG     a file that gets a line for each call: its name, and the GPU it concerns

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace standin {

inline std::string GetVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

class Settings {
public:
  explicit Settings(const std::string& text) {
    std::istringstream stream(text);
    for (std::string key, value;
         std::getline(stream, key, '=') && std::getline(stream, value, ',');) {
      Values[key] = std::stoll(value);
    }
  }

  [[nodiscard]] long long GetLong(const std::string& key, long long otherwise) const {
    const auto found = Values.find(key);
    return found != Values.end() ? found->second : otherwise;
  }
  [[nodiscard]] int Get(const std::string& key, int otherwise) const {
    return static_cast<int>(GetLong(key, otherwise));
  }

private:
  std::map<std::string, long long> Values;
};

struct Gpu {
  /// Its place among all of the machine's, visible or not.
  int Number;
  Settings Has;

  [[nodiscard]] int GetBus() const { return Has.Get("bus", 0x10 * (Number + 1)); }
  [[nodiscard]] bool IsSlice() const { return Has.Get("mig", 0) != 0; }
  [[nodiscard]] long long GetMemory() const { return Has.GetLong("memory", 85017493504); }

  /// Every byte is a0 plus its number; a slice's are b0 plus it.
  [[nodiscard]] int GetUuidByte(bool ofParent) const {
    return (IsSlice() && !ofParent ? 0xb0 : 0xa0) + Number;
  }

  [[nodiscard]] std::string GetUuid() const {
    std::ostringstream text;
    text << (IsSlice() ? "MIG" : "GPU") << std::hex;
    for (const int group : {4, 2, 2, 2, 6}) {
      text << '-';
      for (int byte = 0; byte < group; ++byte) {
        text << GetUuidByte(false);
      }
    }
    return text.str();
  }
};

inline std::vector<Gpu> ReadGpus() {
  std::vector<Gpu> gpus;
  std::istringstream stream(GetVariable("STANDIN_GPUS"));
  for (std::string settings; stream >> settings;) {
    gpus.push_back({static_cast<int>(gpus.size()), Settings(settings)});
  }
  return gpus;
}

inline Settings ReadDriver() {
  return Settings(GetVariable("STANDIN_DRIVER"));
}

inline void Record(const char* call, int gpu) {
  if (std::FILE* log = std::fopen(GetVariable("STANDIN_LOG").c_str(), "a")) {
    std::fprintf(log, "%s %d\n", call, gpu);
    std::fclose(log);
  }
}

} // namespace standin
